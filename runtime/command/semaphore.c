/* Pairs each wait with a signal, in the order in which they are enqueued. */
#include "runtime/command/semaphore.h"

#include "runtime/command/schedule.h"
#include "runtime/core/error.h"

#include <stdlib.h>
#include <string.h>

/* Ends a stand-in, and drops a reference to it. */
static void end_stand_in(cl_event signal, cl_int status, void *stand_in)
{
    (void)signal;
    schedule_end_user_event(stand_in, status);
    object_unref_internal(stand_in);
}

/* A wait that can no longer get its signal fails, so that its queue can finish. */
static void destroy_semaphore(struct object *object)
{
    cl_semaphore_khr semaphore = (cl_semaphore_khr)object;
    if (semaphore->stand_in)
        end_stand_in(NULL, CL_INVALID_SEMAPHORE_KHR, semaphore->stand_in);
    object_unref_internal(semaphore->signal);
    object_unref_internal(semaphore->device);
    object_unref_internal(semaphore->context);
    free(semaphore);
}

cl_int semaphore_create(cl_context context, cl_device_id device,
                        const cl_semaphore_properties_khr *properties, size_t property_count,
                        cl_semaphore_khr *semaphore)
{
    cl_semaphore_khr created = calloc(1, sizeof *created);
    if (!created)
        return refuse_no_memory(context);
    object_init(&created->object, OBJECT_SEMAPHORE, destroy_semaphore);
    created->context = object_ref_internal(context);
    created->device = object_ref_internal(device);
    WEFT_ASSERT(property_count <= MAX_SEMAPHORE_PROPERTIES);
    memcpy(created->properties, properties, property_count * sizeof *properties);
    created->property_count = property_count;
    *semaphore = created;
    return CL_SUCCESS;
}

static void give_signal(cl_semaphore_khr semaphore, cl_event signal)
{
    mutex_lock(&semaphore->context->lock);
    cl_event stand_in = semaphore->stand_in, unused = semaphore->signal;
    semaphore->stand_in = NULL;
    semaphore->signal = stand_in ? NULL : object_ref_internal(signal);
    mutex_unlock(&semaphore->context->lock);

    object_unref_internal(unused);
    if (!stand_in)
        return;
    cl_int status = event_add_callback(signal, CL_COMPLETE, end_stand_in, stand_in);
    if (status != CL_SUCCESS)
        end_stand_in(signal, status, stand_in);
    queue_flush(signal->queue);
}

cl_int semaphore_enqueue_signal(cl_command_queue queue, struct semaphore_list list, struct event_list waits,
                                cl_event *event)
{
    cl_event signal = NULL;
    TRY(queue_submit(queue, CL_COMMAND_SEMAPHORE_SIGNAL_KHR, NULL, waits, false, &signal));
    for (cl_uint i = 0; i < list.count; i++)
        give_signal(list.semaphores[i], signal);
    if (event)
        *event = signal;
    else
        object_release(signal);
    return CL_SUCCESS;
}

/* Gives an internal reference to the event that a wait must follow. A stand-in is made beforehand, because
 * a failure to make it could not be reported under the lock. */
static cl_int take_signal(cl_semaphore_khr semaphore, cl_event *taken)
{
    cl_event stand_in = NULL;
    TRY(event_create(semaphore->context, NULL, CL_COMMAND_USER, 0, &stand_in));
    object_keep_private(&stand_in->object);

    mutex_lock(&semaphore->context->lock);
    if (!semaphore->signal && !semaphore->stand_in)
        semaphore->stand_in = object_ref_internal(stand_in);
    *taken = semaphore->signal ? semaphore->signal : object_ref_internal(semaphore->stand_in);
    semaphore->signal = NULL;
    mutex_unlock(&semaphore->context->lock);

    object_unref_internal(stand_in);
    return CL_SUCCESS;
}

cl_int semaphore_enqueue_wait(cl_command_queue queue, struct semaphore_list list, struct event_list waits,
                              cl_event *event)
{
    cl_event *events = (cl_event *)calloc((size_t)list.count + waits.count, sizeof(cl_event));
    if (!events)
        return refuse_no_memory(queue->context);
    for (cl_uint i = 0; i < waits.count; i++)
        events[list.count + i] = waits.events[i];

    cl_int status = CL_SUCCESS;
    for (cl_uint i = 0; i < list.count && status == CL_SUCCESS; i++)
        status = take_signal(list.semaphores[i], &events[i]);
    if (status == CL_SUCCESS)
        status = queue_submit(queue, CL_COMMAND_SEMAPHORE_WAIT_KHR, NULL,
                              (struct event_list){events, list.count + waits.count}, false, event);
    for (cl_uint i = 0; i < list.count; i++)
        object_unref_internal(events[i]);
    free((void *)events);
    return status;
}

bool semaphore_is_signalled(cl_semaphore_khr semaphore)
{
    mutex_lock(&semaphore->context->lock);
    bool is_signalled = semaphore->signal && atomic_load(&semaphore->signal->status) == CL_COMPLETE;
    mutex_unlock(&semaphore->context->lock);
    return is_signalled;
}
