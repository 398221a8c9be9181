/* A worker is a child process that runs jobs on one driver, so that drivers never share a process and a
 * crash costs one row. */
#pragma once

#include "rows.h"

#include <sys/types.h>

struct driver {
    const char *name;
    const char *vendors; /* For OCL_ICD_VENDORS. */
    char *settings;      /* "NAME=value,NAME=value", or NULL. */
};

enum request_kind {
    REQUEST_OPEN,    /* Gives the seconds and memory that listing devices takes, and the device's name. */
    REQUEST_PREPARE, /* Gives the seconds from source to the first verified result, and the row's note. */
    REQUEST_WARM,    /* Finds how many runs fill a sample. */
    REQUEST_SAMPLE,  /* Gives the seconds per operation. */
    REQUEST_VERIFY,
    REQUEST_IDLE, /* Gives the share of a core that the process uses when it has nothing to do. */
};

struct reply {
    bool failed;
    double value, resident_bytes;
    struct work work;
    char text[400];
};

struct worker {
    const struct driver *driver;
    cl_device_type device_type;
    enum scale scale;
    double sample_seconds;
    const char *cache_folder;

    pid_t process; /* 0 when not running. */
    int socket;
};

/* Starts the process if need be. `row` is for REQUEST_PREPARE. */
void worker_send(struct worker *worker, enum request_kind kind, const struct row *row);
/* After a failed reply the process is gone. */
struct reply worker_receive(struct worker *worker);
struct reply worker_ask(struct worker *worker, enum request_kind kind, const struct row *row);
void worker_stop(struct worker *worker);
