/* The runtime's two threads. */
#include "runtime/core/helper_thread.h"

#include "base/mutex.h"
#include "base/thread.h"

#include <pthread.h>

/* Callbacks are the application's code, so they get the stack that its own threads would. */
enum { SERVICE_STACK_SIZE = 8 << 20 };

struct service {
    struct mutex lock; /* guards the rest */
    pthread_cond_t posted;
    struct deferred_call *first, *last;
    bool started;
};

#define IDLE_SERVICE {.lock = MUTEX_INITIALIZER(LOCK_HELPER_THREAD), .posted = PTHREAD_COND_INITIALIZER}

static struct service services[HELPER_THREAD_COUNT] = {IDLE_SERVICE, IDLE_SERVICE};

static struct deferred_call *take_all(struct service *service)
{
    mutex_lock(&service->lock);
    while (!service->first)
        mutex_wait(&service->lock, &service->posted);
    struct deferred_call *deferred_calls = service->first;
    service->first = NULL;
    mutex_unlock(&service->lock);
    return deferred_calls;
}

static void serve(void *service)
{
    for (;;) {
        for (struct deferred_call *deferred_call = take_all(service), *next; deferred_call;
             deferred_call = next) {
            next = deferred_call->next;
            deferred_call->run(deferred_call);
        }
    }
}

bool helper_thread_start(enum helper_thread_id name)
{
    static const char *const thread_names[HELPER_THREAD_COUNT] = {"weft-callbacks", "weft-mover"};
    struct service *service = &services[name];

    mutex_lock(&service->lock);
    if (!service->started)
        service->started = thread_start(thread_names[name], SERVICE_STACK_SIZE, serve, service);
    bool started = service->started;
    mutex_unlock(&service->lock);
    return started;
}

void helper_thread_post(enum helper_thread_id name, struct deferred_call *deferred_call)
{
    struct service *service = &services[name];
    deferred_call->next = NULL;

    mutex_lock(&service->lock);
    *(service->first ? &service->last->next : &service->first) = deferred_call;
    service->last = deferred_call;
    bool started = service->started;
    mutex_unlock(&service->lock);

    if (started)
        pthread_cond_signal(&service->posted);
    else
        helper_thread_start(name);
}

void helper_thread_reset_after_fork(void)
{
    for (size_t i = 0; i < HELPER_THREAD_COUNT; i++)
        services[i] = (struct service)IDLE_SERVICE;
}
