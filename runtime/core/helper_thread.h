/* The runtime's helper threads, which do the work that may block and so must not run on a back end's
 * thread. Each starts on first use. */
#pragma once

#include "base/common.h"

enum helper_thread_id {
    CALLBACK_THREAD,  /* It calls the application and destroys objects. */
    MIGRATION_THREAD, /* It waits while bytes move between memory nodes. */
    GL_THREAD,        /* It has Weft's OpenGL contexts. */
    HELPER_THREAD_COUNT,
};

/* A call for a helper thread to make. It is embedded in the object that it concerns, so posting cannot
 * fail. */
struct deferred_call {
    struct deferred_call *next;
    void (*run)(struct deferred_call *);
};

/* Starts the thread unless it is running. Returns false if it cannot be started. */
bool helper_thread_start(enum helper_thread_id id);

bool helper_thread_is_caller(enum helper_thread_id id);

/* Queues a call; a thread makes its calls in order. If the thread cannot be started, they wait until it
 * can. */
void helper_thread_post(enum helper_thread_id id, struct deferred_call *deferred_call);

/* Forgets the threads and their queued calls, which a forked child does not have. */
void helper_thread_reset_after_fork(void);
