/* The runtime's two threads. */
#include "runtime/service.h"

#include "base/thread.h"

#include <pthread.h>

/* Callbacks are the application's code, so they get the stack that its own threads would. */
enum { SERVICE_STACK_SIZE = 8 << 20 };

struct service {
    pthread_mutex_t lock; /* guards the rest */
    pthread_cond_t posted;
    struct errand *first, *last;
    bool started;
};

#define IDLE_SERVICE {.lock = PTHREAD_MUTEX_INITIALIZER, .posted = PTHREAD_COND_INITIALIZER}

static struct service services[SERVICE_COUNT] = {IDLE_SERVICE, IDLE_SERVICE};

static struct errand *take_all(struct service *service)
{
    pthread_mutex_lock(&service->lock);
    while (!service->first)
        pthread_cond_wait(&service->posted, &service->lock);
    struct errand *errands = service->first;
    service->first = NULL;
    pthread_mutex_unlock(&service->lock);
    return errands;
}

static void serve(void *service)
{
    for (;;) {
        for (struct errand *errand = take_all(service), *next; errand; errand = next) {
            next = errand->next;
            errand->run(errand);
        }
    }
}

bool service_start(enum service_name name)
{
    static const char *const thread_names[SERVICE_COUNT] = {"weft-callbacks", "weft-mover"};
    struct service *service = &services[name];

    pthread_mutex_lock(&service->lock);
    if (!service->started)
        service->started = thread_start(thread_names[name], SERVICE_STACK_SIZE, serve, service);
    bool started = service->started;
    pthread_mutex_unlock(&service->lock);
    return started;
}

void service_post(enum service_name name, struct errand *errand)
{
    struct service *service = &services[name];
    errand->next = NULL;

    pthread_mutex_lock(&service->lock);
    *(service->first ? &service->last->next : &service->first) = errand;
    service->last = errand;
    bool started = service->started;
    pthread_mutex_unlock(&service->lock);

    if (started)
        pthread_cond_signal(&service->posted);
    else
        service_start(name);
}

void service_reset_after_fork(void)
{
    for (size_t i = 0; i < SERVICE_COUNT; i++)
        services[i] = (struct service)IDLE_SERVICE;
}
