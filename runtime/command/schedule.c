/* Moves commands on. A thread keeps a ready list and works through it in a loop, so a back end that finishes
 * a step inside `submit` causes no recursion, however long the chain. */
#include "runtime/command/schedule.h"

#include "base/thread.h"
#include "runtime/command/graph.h"
#include "runtime/command/trace_op.h"
#include "runtime/core/error.h"

struct scheduler {
    struct ready_list ready_list;
    bool is_active;    /* a call further up this thread's stack will work through the ready list */
    bool may_wait;     /* the thread is not a device's, and has nothing better to do than wait for a fetch */
    cl_event enqueued; /* the command that this thread is enqueueing */
};

static _Thread_local struct scheduler this_thread;

static void work_through_ready_list(struct scheduler *scheduler);

static void fail(cl_event command, cl_int error)
{
    cl_int none = CL_SUCCESS;
    atomic_compare_exchange_strong(&command->error, &none, error);
    command->queue->fault = error;
}

/* ---- Ending ---- */

static void collect_times(cl_event command)
{
    const struct operation *last = command->operations;
    while (last->next)
        last = last->next;
    uint64_t *times = command->times;
    times[TIME_STARTED] = MAX(command->operations->op.started, times[TIME_SUBMITTED]);
    times[TIME_ENDED] = MAX(last->op.ended, times[TIME_STARTED]);
}

/* Its memory objects are let go first, so that a release after a wait frees them there and then. */
static void end_command(struct scheduler *scheduler, cl_event command)
{
    if (command->is_timed)
        collect_times(command);
    operation_destroy(command->operations);
    graph_end(command, command->error, &scheduler->ready_list);
    object_unref_internal(command);
}

static void finish_step(struct device_op *op, enum device_status status, const char *message)
{
    WEFT_ASSERT(only_blocking_locks_are_held());
    struct operation *operation = CONTAINER_OF(op, struct operation, op);
    cl_event command = operation->command;
    cl_int error = CL_SUCCESS;
    if (status != DEVICE_OK) {
        report_entry_point = NULL;
        error = report_device_status(command->context, status, message);
        fail(command, error);
    }
    if (command->is_timed && status == DEVICE_OK)
        trace_op(command->queue->device, command->queue, command->type, op);
    if (operation->hooks->complete)
        operation->hooks->complete(operation, error);

    if (command->is_streamed && atomic_fetch_sub(&command->unfinished, 1) != 1)
        return;
    struct scheduler *scheduler = &this_thread;
    ready_list_push(&scheduler->ready_list, command);
    work_through_ready_list(scheduler);
}

/* ---- Dispatching ---- */

static void order_streams(cl_event command)
{
    struct device *backend = command->queue->device->backend;
    for (cl_uint i = 0; i < command->wait_count; i++) {
        cl_command_queue other = command->from_waits[i].other_queue;
        if (other)
            backend->functions->order_streams(backend, other->stream, command->queue->stream);
        object_unref_internal(other);
    }
}

static void begin_command(cl_event command)
{
    if (command->is_timed)
        command->times[TIME_SUBMITTED] = clock_now();
    if (command->is_streamed)
        order_streams(command);
    event_progress(command, command->is_streamed || command->error ? CL_SUBMITTED : CL_RUNNING);
}

static void resume_on_mover(struct deferred_call *deferred_call)
{
    struct scheduler *scheduler = &this_thread;
    scheduler->may_wait = true;
    ready_list_push(&scheduler->ready_list, CONTAINER_OF(deferred_call, struct _cl_event, deferred_call));
    work_through_ready_list(scheduler);
}

static void call_on_host(struct deferred_call *deferred_call)
{
    cl_event command = CONTAINER_OF(deferred_call, struct _cl_event, deferred_call);
    struct operation *operation = command->next_operation;
    command->next_operation = operation->next;
    operation->command = command;
    operation->op.started = clock_now();
    WEFT_ASSERT(no_lock_is_held());
    operation->op.call.function(operation->op.call.argument);
    operation->op.ended = clock_now();
    finish_step(&operation->op, DEVICE_OK, NULL);
}

/* Returns false, having failed the command, if the thread cannot be started. */
static bool hand_over(cl_event command, enum helper_thread_id service, void (*run)(struct deferred_call *))
{
    if (!helper_thread_start(service)) {
        fail(command, refuse_no_memory(command->context));
        return false;
    }
    command->deferred_call.run = run;
    helper_thread_post(service, &command->deferred_call);
    return true;
}

static cl_int start_operation(struct operation *operation, bool must_fetch)
{
    if (must_fetch)
        TRY(operation_fetch(operation));
    TRY(operation_mark_written(operation));
    return operation->hooks->start ? operation->hooks->start(operation) : CL_SUCCESS;
}

/* A step with nothing for the device to do, outside a stream. Its time is that of its fetch. */
static void skip_step(cl_event command, struct operation *operation)
{
    if (command->is_timed)
        operation->op.ended = clock_now();
    if (operation->hooks->complete)
        operation->hooks->complete(operation, CL_SUCCESS);
}

static void submit_step(const struct scheduler *scheduler, cl_event command, struct operation *operation)
{
    struct device_op *op = &operation->op;
    operation->command = command;
    op->stream = command->queue->stream;
    op->is_blocking = scheduler->may_wait && scheduler->enqueued == command && !operation->next;
    op->deferrable = scheduler->enqueued == command;
    op->needs_completion_signal = (command->is_observed && !operation->next) || operation->hooks->complete;
    op->timed = command->is_timed && (operation == command->operations || !operation->next || trace_is_on());
    op->finish = finish_step;
    if (command->is_streamed)
        atomic_fetch_add(&command->unfinished, 1);

    struct device *backend = command->queue->device->backend;
    WEFT_ASSERT(only_blocking_locks_are_held());
    backend->functions->submit(backend, op);
}

/* Returns false once the command has passed to the device or another thread, and may be gone. */
static bool take_step(const struct scheduler *scheduler, cl_event command)
{
    struct operation *operation = command->next_operation;
    bool is_skipped = operation->op.kind == OP_NOTHING && !command->is_streamed;
    if (is_skipped && command->is_timed)
        operation->op.started = clock_now();

    bool must_fetch = !operation_has_its_bytes(operation);
    if (must_fetch && !scheduler->may_wait)
        return !hand_over(command, MIGRATION_THREAD, resume_on_mover);
    if (operation->on_host && operation->op.kind == OP_CALL)
        return !hand_over(command, CALLBACK_THREAD, call_on_host);

    cl_int status = start_operation(operation, must_fetch);
    if (status != CL_SUCCESS) {
        fail(command, status);
        return true;
    }

    command->next_operation = operation->next;
    bool goes_on = is_skipped || command->is_streamed;
    if (is_skipped)
        skip_step(command, operation);
    else
        submit_step(scheduler, command, operation);
    return goes_on;
}

/* Whoever waits for a command that was held back has flushed its queue too early. */
static void note_submitted(struct scheduler *scheduler, cl_event command)
{
    graph_note_submitted(command, &scheduler->ready_list);
    cl_event next = scheduler->ready_list.first;
    if (command != scheduler->enqueued && !(next && next->queue == command->queue))
        queue_flush(command->queue);
}

static void advance(struct scheduler *scheduler, cl_event command)
{
    if (atomic_load_explicit(&command->status, memory_order_relaxed) == CL_QUEUED)
        begin_command(command);
    while (command->next_operation && !command->error)
        if (!take_step(scheduler, command))
            return;

    if (command->is_streamed && !command->error)
        note_submitted(scheduler, command);
    if (!command->is_streamed || atomic_fetch_sub(&command->unfinished, 1) == 1)
        end_command(scheduler, command);
}

static void work_through_ready_list(struct scheduler *scheduler)
{
    if (scheduler->is_active)
        return;

    scheduler->is_active = object_defers_destruction = true;
    for (cl_event command; (command = scheduler->ready_list.first);) {
        scheduler->ready_list.first = command->next_in_ready_list;
        if (atomic_load(&command->unfinished))
            advance(scheduler, command);
        else
            end_command(scheduler, command);
    }
    *scheduler = (struct scheduler){0};
    object_defers_destruction = false;
}

void schedule_new(cl_event command, bool is_blocking)
{
    struct scheduler *scheduler = &this_thread;
    if (!scheduler->is_active) {
        scheduler->enqueued = command;
        scheduler->may_wait = is_blocking;
    }
    ready_list_push(&scheduler->ready_list, command);
    work_through_ready_list(scheduler);
}

bool schedule_end_user_event(cl_event event, cl_int status)
{
    if (!atomic_exchange(&event->unfinished, 0))
        return false;

    /* A callback may release the application's reference before this returns. */
    struct scheduler *scheduler = &this_thread;
    graph_end(object_ref_internal(event), status, &scheduler->ready_list);
    work_through_ready_list(scheduler);
    object_unref_internal(event);
    return true;
}
