/* The runtime's two threads, which do what a device's thread may not. Each starts on first use. */
#pragma once

#include "base/common.h"

enum service_name {
    SERVICE_CALLBACKS, /* calls the application and destroys objects */
    SERVICE_MOVER,     /* waits while bytes move between devices */
    SERVICE_COUNT,
};

struct errand {
    struct errand *next;
    void (*run)(struct errand *);
};

/* Returns false if the thread cannot be started. */
bool service_start(enum service_name name);

/* Errands run in order. If the thread cannot be started, they wait until it can. */
void service_post(enum service_name name, struct errand *errand);

/* A forked child starts with no threads and no errands. */
void service_reset_after_fork(void);
