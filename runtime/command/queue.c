/* Creates command queues, enqueues commands and waits for them. */
#include "runtime/command/queue.h"

#include "base/thread.h"
#include "base/trace.h"
#include "runtime/command/compile_queue.h"
#include "runtime/command/graph.h"
#include "runtime/command/schedule.h"
#include "runtime/core/error.h"

#include <stdlib.h>

/* Every command references its queue, so the stream is idle when the queue is destroyed. */
static void destroy_queue(struct object *object)
{
    cl_command_queue queue = (cl_command_queue)object;
    struct device *backend = queue->device->backend;
    if (queue->stream)
        backend->functions->destroy_stream(backend, queue->stream);
    mutex_lock(&queue->context->lock);
    list_remove(&queue->in_context);
    mutex_unlock(&queue->context->lock);
    object_unref_internal(queue->device);
    object_unref_internal(queue->context);
    free(queue);
}

cl_int queue_create(cl_context context, cl_device_id device, const struct queue_settings *settings,
                    cl_command_queue *queue)
{
    cl_command_queue created = calloc(1, sizeof *created);
    if (!created)
        return refuse_no_memory(context);

    struct device *backend = device->backend;
    enum device_status status =
        backend->capabilities.has_streams
            ? backend->functions->create_stream(backend, settings->priority, &created->stream)
            : DEVICE_OK;
    if (status != DEVICE_OK) {
        free(created);
        return report_device_status(context, status, "cannot create a stream");
    }

    object_init(&created->object, OBJECT_QUEUE, destroy_queue);
    created->context = object_ref_internal(context);
    created->device = object_ref_internal(device);
    created->properties = settings->modes;
    created->size = settings->size;
    created->property_count = settings->property_count;
    for (size_t i = 0; i < settings->property_count; i++)
        created->property_list[i] = settings->properties[i];

    list_init(&created->commands);
    list_init(&created->leaves);

    mutex_lock(&context->lock);
    list_append(&context->queues, &created->in_context);
    mutex_unlock(&context->lock);
    *queue = created;
    return CL_SUCCESS;
}

/* Takes ownership of the operations even when it fails. The command starts with one internal reference, which
 * the scheduler drops when the command ends. */
static cl_int create_command(cl_command_queue queue, cl_command_type type, struct operation *operations,
                             cl_uint wait_count, cl_event *created)
{
    if (!operations)
        TRY(operation_create(queue, 0, 0, &operations));
    cl_event command = NULL;
    TRY(operation_deliver(operations, event_create(queue->context, queue, type, wait_count, &command),
                          &operations));

    object_keep_private(&command->object);
    command->operations = command->next_operation = operations;
    command->is_streamed = queue->stream && !operations->on_host;
    *created = command;
    return CL_SUCCESS;
}

/* Flushes the queues that a new command waits for, because a stream may report an end late unless it is
 * flushed. */
static void flush_predecessors(cl_command_queue queue, bool is_streamed, struct event_list waits)
{
    if (queue->stream && !is_streamed)
        queue_flush(queue);
    for (cl_uint i = 0; i < waits.count; i++) {
        cl_command_queue other = waits.events[i]->queue;
        if (other && other != queue && !(is_streamed && other->device == queue->device))
            queue_flush(other);
    }
}

/* Waits for the command of a blocking call. The application gets its event only if it has succeeded. */
static cl_int wait_for_command(cl_event command, cl_event *event)
{
    cl_int status = event_wait(command);
    if (status == CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST)
        report_error(command->context, status, "an event in the wait list has failed");
    else if (status != CL_COMPLETE)
        command->queue->fault = command->queue->compile_error = CL_SUCCESS;

    if (status == CL_COMPLETE && event)
        *event = command;
    else
        object_release(command);
    return status;
}

static void wait_for_all(cl_command_queue queue)
{
    uint64_t count = queue->enqueued;
    for (cl_event command; (command = graph_ref_unfinished(queue, count));) {
        event_wait(command);
        bool was_last = command->follows_all && command->number + 1 == count;
        object_unref_internal(command);
        if (was_last)
            break;
    }
}

/* Waits for what a new command would wait for, except for barriers in an out-of-order queue. The events get
 * an internal reference, since a callback may release them meanwhile. */
static void ref_and_wait_for_predecessors(cl_command_queue queue, struct event_list waits)
{
    for (cl_uint i = 0; i < waits.count; i++)
        object_ref_internal(waits.events[i]);
    for (cl_uint i = 0; i < waits.count; i++)
        event_wait(waits.events[i]);
    if (!(queue->properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE))
        wait_for_all(queue);
}

cl_int queue_submit(cl_command_queue queue, cl_command_type type, struct operation *operations,
                    struct event_list waits, bool blocking, cl_event *event)
{
    cl_event command = NULL;
    TRY(create_command(queue, type, operations, waits.count, &command));
    command->is_profiled = event && queue->properties & CL_QUEUE_PROFILING_ENABLE;
    command->is_timed = command->is_profiled || trace_is_on();
    if (command->is_timed)
        command->times[TIME_QUEUED] = clock_now();
    command->is_observed = event || blocking;
    if (command->is_observed)
        object_retain(command);

    bool is_streamed = command->is_streamed;
    const struct device_op *op = &command->operations->op;
    bool is_deferred = op->kind == OP_LAUNCH && op->launch.may_defer && !op->launch.variant;
    atomic_store_explicit(&command->unready, is_deferred, memory_order_relaxed);
    bool waits_first = blocking && command->operations->may_run_on_caller;
    if (waits_first)
        ref_and_wait_for_predecessors(queue, waits);
    if (graph_add(command, waits))
        schedule_new(command, blocking);
    else
        flush_predecessors(queue, is_streamed, waits);
    if (is_deferred)
        compile_queue_add(command);
    for (cl_uint i = 0; waits_first && i < waits.count; i++)
        object_unref_internal(waits.events[i]);

    if (blocking)
        return wait_for_command(command, event);
    if (event)
        *event = command;
    return CL_SUCCESS;
}

cl_int queue_take_compile_error(cl_command_queue queue)
{
    cl_int error = queue->compile_error ? atomic_exchange(&queue->compile_error, CL_SUCCESS) : CL_SUCCESS;
    if (error)
        report_error(queue->context, error, "the code of an earlier launch in this queue could not be made");
    return error;
}

void queue_flush(cl_command_queue queue)
{
    struct device *backend = queue->device->backend;
    backend->functions->flush(backend, queue->stream);
}

cl_int queue_finish(cl_command_queue queue)
{
    wait_for_all(queue);
    if (!queue->fault)
        return CL_SUCCESS;
    queue->compile_error = CL_SUCCESS;
    return atomic_exchange(&queue->fault, CL_SUCCESS);
}

/* Returns a reference to an unfinished command that was enqueued before the call with `is_first`, or NULL. */
static cl_event ref_awaited_command(cl_context context, bool is_first)
{
    cl_event found = NULL;
    mutex_lock(&context->lock);
    LIST_FOR_EACH (node, &context->queues) {
        cl_command_queue queue = CONTAINER_OF(node, struct _cl_command_queue, in_context);
        if (is_first)
            queue->awaited_count = queue->enqueued;
        if (!found)
            found = graph_ref_unfinished(queue, queue->awaited_count);
    }
    mutex_unlock(&context->lock);
    return found;
}

void queue_finish_all(cl_context context)
{
    for (cl_event command = ref_awaited_command(context, true); command;
         command = ref_awaited_command(context, false)) {
        event_wait(command);
        object_unref_internal(command);
    }
}
