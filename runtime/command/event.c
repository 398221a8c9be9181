/* What the application sees of an event: its status, waiting for it, and callbacks. */
#include "runtime/command/event.h"

#include "runtime/command/graph.h"
#include "runtime/core/block_cache.h"
#include "runtime/core/error.h"

#include <semaphore.h>
#include <stdlib.h>

struct event_waiter {
    struct event_waiter *next;
    sem_t ended;
};

struct event_callback {
    struct event_callback *next;
    struct deferred_call deferred_call;
    cl_event event; /* An internal reference. */
    cl_int status;  /* The status to wait for, and then the one to pass to the function. */
    event_function function;
    void *data;
};

static size_t event_size(cl_uint wait_count)
{
    return sizeof(struct _cl_event) + wait_count * sizeof(struct edge);
}

static void destroy_event(struct object *object)
{
    cl_event event = (cl_event)object;
    void *owner = event->queue ? (void *)event->queue : (void *)event->context;
    if (!event->queue && event->unfinished)
        event->context->unset_user_events--;
    block_cache_give(event, event_size(event->wait_count));
    object_unref_internal(owner);
}

cl_int event_create(cl_context context, cl_command_queue queue, cl_command_type type, cl_uint wait_count,
                    cl_event *event)
{
    cl_event created = block_cache_take(event_size(wait_count));
    if (!created)
        return refuse_no_memory(context);

    *created = (struct _cl_event){
        .context = context,
        .queue = queue,
        .type = type,
        .status = queue ? CL_QUEUED : CL_SUBMITTED,
        .unfinished = 1,
        .wait_count = wait_count,
    };
    object_init(&created->object, OBJECT_EVENT, destroy_event);
    object_ref_internal(queue ? (void *)queue : (void *)context);
    if (!queue)
        context->unset_user_events++;
    *event = created;
    return CL_SUCCESS;
}

/* ---- Waiting ---- */

static bool has_ended(void *event)
{
    return event_has_ended(event);
}

static void sleep_until_ended(cl_event event)
{
    struct event_waiter waiter;
    sem_init(&waiter.ended, 0, 0);

    graph_lock();
    bool must_wait = !event_has_ended(event);
    if (must_wait) {
        waiter.next = event->waiters;
        event->waiters = &waiter;
    }
    graph_unlock();

    while (must_wait && sem_wait(&waiter.ended))
        continue;
    sem_destroy(&waiter.ended);
}

cl_int event_wait(cl_event event)
{
    WEFT_ASSERT(only_blocking_locks_are_held());
    if (!event_has_ended(event) && event->queue) {
        struct device *backend = event->queue->device->backend;
        backend->functions->wait_and_run(backend, event->queue->stream, has_ended, event);
    }
    if (!event_has_ended(event))
        sleep_until_ended(event);
    return atomic_load(&event->status);
}

/* ---- Callbacks ---- */

static void run_callback(struct deferred_call *deferred_call)
{
    struct event_callback *callback = CONTAINER_OF(deferred_call, struct event_callback, deferred_call);
    WEFT_ASSERT(no_lock_is_held());
    callback->function(callback->event, callback->status, callback->data);
    object_unref_internal(callback->event);
    free(callback);
}

/* Inserts a due callback after those for earlier statuses, and before younger ones for the same status. */
static void insert_due(struct event_callback **list, struct event_callback *callback)
{
    while (*list && (*list)->status > callback->status)
        list = &(*list)->next;
    callback->next = *list;
    *list = callback;
}

static struct event_callback *take_due_callbacks(cl_event event)
{
    WEFT_ASSERT(graph_is_locked());
    cl_int status = atomic_load(&event->status);
    struct event_callback *due = NULL, *kept = NULL, **last_kept = &kept;
    struct event_callback *callback = atomic_load(&event->callbacks);
    if (!callback)
        return NULL;

    for (struct event_callback *next; callback; callback = next) {
        next = callback->next;
        if (status > callback->status) {
            *last_kept = callback;
            last_kept = &callback->next;
            continue;
        }
        if (status < CL_COMPLETE)
            callback->status = status;
        insert_due(&due, callback);
    }
    *last_kept = NULL;
    atomic_store(&event->callbacks, kept);
    return due;
}

void event_send(struct event_notifications notifications)
{
    for (struct event_callback *callback = notifications.callbacks, *next; callback; callback = next) {
        next = callback->next;
        helper_thread_post(CALLBACK_THREAD, &callback->deferred_call);
    }
    for (struct event_waiter *waiter = notifications.waiters, *next; waiter; waiter = next) {
        next = waiter->next;
        sem_post(&waiter->ended);
    }
}

cl_int event_add_callback(cl_event event, cl_int status, event_function function, void *data)
{
    struct event_callback *callback = helper_thread_start(CALLBACK_THREAD) ? malloc(sizeof *callback) : NULL;
    if (!callback)
        return refuse_no_memory(event->context);
    *callback = (struct event_callback){.deferred_call.run = run_callback,
                                        .event = object_ref_internal(event),
                                        .status = status,
                                        .function = function,
                                        .data = data};

    graph_lock();
    callback->next = atomic_load(&event->callbacks);
    atomic_store(&event->callbacks, callback);
    struct event_notifications notifications = {.callbacks = take_due_callbacks(event)};
    graph_unlock();
    event_send(notifications);
    return CL_SUCCESS;
}

/* This stores the status and then looks for callbacks, and event_add_callback does the reverse. At least one
 * of the two therefore sees both writes, and a command without callbacks needs no lock here. */
void event_progress(cl_event event, cl_int status)
{
    atomic_store(&event->status, status);
    if (!atomic_load(&event->callbacks))
        return;

    graph_lock();
    struct event_notifications notifications = {.callbacks = take_due_callbacks(event)};
    graph_unlock();
    event_send(notifications);
}

struct event_notifications event_end(cl_event event, cl_int status)
{
    WEFT_ASSERT(graph_is_locked());
    WEFT_ASSERT(!event_has_ended(event) && status <= CL_COMPLETE);
    atomic_store_explicit(&event->status, status, memory_order_release);
    struct event_notifications notifications = {event->waiters, take_due_callbacks(event)};
    event->waiters = NULL;
    return notifications;
}
