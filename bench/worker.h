/* A worker is a child process that runs jobs on one driver, so that drivers never share a process and a
 * crash costs one row. */
#pragma once

#include "launches.h"
#include "rows.h"

#include <sys/types.h>

struct driver {
    const char *name;
    const char *vendors; /* The value for OCL_ICD_VENDORS. */
    char *settings;      /* "NAME=value,NAME=value", or NULL. */
};

enum request_kind {
    REQUEST_OPEN,    /* Gives the seconds and memory that listing devices takes, and the device's name. */
    REQUEST_PREPARE, /* Gives the seconds from source to the first verified result, and the row's note. */
    REQUEST_WARM,    /* Finds how many runs fill a sample. */
    REQUEST_SAMPLE,  /* Gives the seconds per operation. */
    REQUEST_VERIFY,  /* Runs the job once more and checks its result. */
    REQUEST_IDLE,    /* Gives the share of a core that the process uses when it has nothing to do. */

    /* The steps of a whole run. */
    REQUEST_LOAD,   /* Makes the row's data, and builds nothing. */
    REQUEST_LAUNCH, /* Builds the kernel and launches it as planned. Gives the times. */
    REQUEST_CHECK,  /* Verifies the output of the last launch. */
};

struct reply {
    bool failed;
    double value, resident_bytes;
    struct work work;
    struct launch_times times;
    char text[400];
};

struct worker {
    const struct driver *driver;
    cl_device_type device_type;
    enum scale scale;
    double sample_seconds;
    const char *cache_folder;
    struct launch_plan plan; /* REQUEST_LAUNCH follows this plan. Set it before the process starts. */

    pid_t process; /* This is 0 while no process runs. */
    int socket;
};

/* Sends a request, and first starts the process if it is not running. Only REQUEST_PREPARE and REQUEST_LOAD
 * use `row`. */
void worker_send(struct worker *worker, enum request_kind kind, const struct row *row);
/* Waits for the reply to the last request. If the reply is a failure, the process has ended. */
struct reply worker_receive(struct worker *worker);
struct reply worker_ask(struct worker *worker, enum request_kind kind, const struct row *row);
/* Tells the process to end, and does not wait for it. */
void worker_request_exit(struct worker *worker);
/* Ends the process. The reply is a failure unless it exits with status 0. */
struct reply worker_stop(struct worker *worker);
