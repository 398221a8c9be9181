/* The runtime's two threads, which do what a device's thread may not. Each starts on first use. */
#pragma once

#include "base/common.h"

enum helper_thread_id {
    CALLBACK_THREAD,  /* calls the application and destroys objects */
    MIGRATION_THREAD, /* waits while bytes move between devices */
    HELPER_THREAD_COUNT,
};

struct deferred_call {
    struct deferred_call *next;
    void (*run)(struct deferred_call *);
};

/* Returns false if the thread cannot be started. */
bool helper_thread_start(enum helper_thread_id name);

/* Errands run in order. If the thread cannot be started, they wait until it can. */
void helper_thread_post(enum helper_thread_id name, struct deferred_call *deferred_call);

/* A forked child starts with no threads and no errands. */
void helper_thread_reset_after_fork(void);
