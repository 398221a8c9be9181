/* Starts the helper threads and runs their queues of deferred calls. */
#include "runtime/core/helper_thread.h"

#include "base/mutex.h"
#include "base/thread.h"

#include <pthread.h>

/* Callbacks are the application's code, so they get the stack that its own threads would. */
enum { HELPER_STACK_SIZE = 8 << 20 };

struct helper_thread {
    struct mutex lock; /* Guards the other fields. */
    pthread_cond_t posted;
    struct deferred_call *first, *last;
    bool started;
};

#define IDLE_HELPER {.lock = MUTEX_INITIALIZER(LOCK_HELPER_THREAD), .posted = PTHREAD_COND_INITIALIZER}

static struct helper_thread helpers[HELPER_THREAD_COUNT] = {IDLE_HELPER, IDLE_HELPER, IDLE_HELPER};
static _Thread_local const struct helper_thread *this_helper;

static struct deferred_call *take_all(struct helper_thread *helper)
{
    mutex_lock(&helper->lock);
    while (!helper->first)
        mutex_wait(&helper->lock, &helper->posted);
    struct deferred_call *calls = helper->first;
    helper->first = NULL;
    mutex_unlock(&helper->lock);
    return calls;
}

static void run_helper(void *helper)
{
    this_helper = helper;
    for (;;) {
        for (struct deferred_call *call = take_all(helper), *next; call; call = next) {
            next = call->next;
            call->run(call);
        }
    }
}

bool helper_thread_start(enum helper_thread_id id)
{
    static const char *const thread_names[HELPER_THREAD_COUNT] = {"weft-callbacks", "weft-migration",
                                                                  "weft-opengl"};
    struct helper_thread *helper = &helpers[id];

    mutex_lock(&helper->lock);
    if (!helper->started)
        helper->started = thread_start(thread_names[id], HELPER_STACK_SIZE, run_helper, helper);
    bool started = helper->started;
    mutex_unlock(&helper->lock);
    return started;
}

bool helper_thread_is_caller(enum helper_thread_id id)
{
    return this_helper == &helpers[id];
}

void helper_thread_post(enum helper_thread_id id, struct deferred_call *call)
{
    struct helper_thread *helper = &helpers[id];
    call->next = NULL;

    mutex_lock(&helper->lock);
    *(helper->first ? &helper->last->next : &helper->first) = call;
    helper->last = call;
    bool started = helper->started;
    mutex_unlock(&helper->lock);

    if (started)
        pthread_cond_signal(&helper->posted);
    else
        helper_thread_start(id);
}

void helper_thread_reset_after_fork(void)
{
    for (size_t i = 0; i < HELPER_THREAD_COUNT; i++)
        helpers[i] = (struct helper_thread)IDLE_HELPER;
}
