/* The thread that polls a GPU for the ops that nobody waits for, and how often any thread polls. */
#pragma once

#include "base/mutex.h"

#include <stdatomic.h>

/* How often a completion thread polls. The order of the values matters.
 *
 *                      a submission                 a flush
 *     POLL_STOPPED  ---------------->  POLL_SLOW  ---------->  POLL_FAST
 *                   <----------------             <----------
 *                    idle for 200 ms          idle for 40 us, or the flush is 1.4 ms old */
enum poll_rate { POLL_STOPPED, POLL_SLOW, POLL_FAST };

typedef bool poll_function(void *context);

struct completion_thread {
    poll_function *poll, *has_work;
    void *context;

    struct mutex lock;
    pthread_cond_t wake;
    bool is_started;
    atomic_int poll_rate;        /* An enum poll_rate. */
    _Atomic uint64_t flushed_at; /* When a stream was last flushed. */
};

/* `poll` finishes ops that have ended and returns whether there were any. `has_work` says whether any op is
 * unfinished, and takes no lock. */
void completion_thread_init(struct completion_thread *completion, poll_function *poll,
                            poll_function *has_work, void *context);

/* Starts the thread unless it runs already. Returns false if the system refuses. */
bool completion_thread_start(struct completion_thread *completion);

/* One of these follows each submission and each flush, so that the thread polls often enough. */
void completion_note_submission(struct completion_thread *completion);
void completion_note_flush(struct completion_thread *completion);

/* Pauses between two polls of a wait that began at `since`. A wait spins at first, then yields, and then
 * sleeps for a fraction of its age. */
void completion_pause(uint64_t since);
