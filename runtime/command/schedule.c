/* The scheduler: takes each command from ready to ended. There is no scheduler thread. A thread that makes
 * a command ready puts it on its own ready list and runs that list in a loop, so a back end that calls
 * `finish` inside `submit` causes no recursion, however long the chain of commands.
 *
 *                graph_add
 *     WAITING <-------------- enqueue
 *        |                       |
 *        | `unready` reaches 0   | it waits for nothing
 *        v                       |
 *      READY <-------------------+
 *        |  ^
 *        |  +---- MIGRATING    the migration thread takes over, fetches the bytes and goes on
 *        |  +---- EXECUTING    without a stream: one operation is on the device or a helper
 *        |  |                  thread, and its `finish` makes the command ready again
 *        v  |
 *    ADVANCING -------------> IN STREAM    with a stream: every operation has been submitted, so
 *        |                       |         successors on the same device may follow it
 *        | without a stream:     | `unfinished` reaches 0
 *        | no operation is left  |
 *        v                       |
 *      ENDED <-------------------+         graph_end sets the status and counts its successors down
 *
 * A launch whose code is still being compiled is WAITING too, with an extra 1 in `unready`.
 *
 * A failed command skips the operations that it has left, and still ends only after its predecessors and the
 * operations that it has submitted. The application sees CL_QUEUED until the command first advances, and then
 * CL_SUBMITTED with a stream or CL_RUNNING without.
 *
 * One thread at a time owns a command that is ready or advancing. `unfinished` counts its predecessors that
 * have not ended, plus 1. With a stream it also counts each submitted operation until its `finish`, and the 1
 * is dropped after the last submission, so the thread that takes the count to 0 ends the command. Without a
 * stream the 1 is never dropped. */
#include "runtime/command/schedule.h"

#include "base/thread.h"
#include "runtime/command/graph.h"
#include "runtime/command/trace_op.h"
#include "runtime/core/error.h"

/* The scheduler's state for one thread. */
struct scheduler {
    struct ready_list ready_list;
    bool is_active; /* A call further up this thread's stack is running the ready list. */
    /* The thread may block on a migration: it is the migration thread, or in a blocking enqueue. */
    bool may_wait;
    cl_event enqueued; /* The command that this thread is enqueueing, or NULL. */
};

static _Thread_local struct scheduler this_thread;

static void run_ready_list(struct scheduler *scheduler);

/* Records the error for the command, which keeps its first, and for the queue's next clFinish. */
static void fail(cl_event command, cl_int error)
{
    cl_int none = CL_SUCCESS;
    atomic_compare_exchange_strong(&command->error, &none, error);
    command->queue->fault = error;
}

/* ---- Ending ---- */

/* A device's times are converted from another clock, so they can be a little early. The duration is kept. */
static void collect_times(cl_event command)
{
    const struct operation *last = command->operations;
    while (last->next)
        last = last->next;
    uint64_t *times = command->times;
    uint64_t started = command->operations->op.started, ended = last->op.ended;
    times[TIME_STARTED] = MAX(started, times[TIME_SUBMITTED]);
    times[TIME_ENDED] = times[TIME_STARTED] + (started && ended > started ? ended - started : 0);
}

/* The command's memory objects are unreferenced before its waiters wake, so that a release after a wait frees
 * them at once. */
static void end_command(struct scheduler *scheduler, cl_event command)
{
    WEFT_ASSERT(command->unfinished == (command->is_streamed ? 0 : 1));
    WEFT_ASSERT(!command->next_operation || command->error);
    if (command->is_timed)
        collect_times(command);
    operation_destroy(command->operations);
    graph_end(command, command->error, &scheduler->ready_list);
    object_unref_internal(command);
}

static void complete_operation(cl_event command, struct operation *operation, cl_int status)
{
    cl_int error = operation->hooks->complete ? operation->hooks->complete(operation, status) : CL_SUCCESS;
    if (error != CL_SUCCESS)
        fail(command, error);
}

/* The `finish` callback of every op of a command. It may run on a back end's thread, so it never waits. */
static void finish_operation(struct device_op *op, enum device_status status, const char *message)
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
    complete_operation(command, operation, error);

    if (command->is_streamed && !count_down(&command->unfinished))
        return;
    struct scheduler *scheduler = &this_thread;
    ready_list_push(&scheduler->ready_list, command);
    run_ready_list(scheduler);
}

/* ---- Dispatching ---- */

/* Makes the command's stream wait for the other streams of its device that its wait list names. */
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

/* A launch without code has not run, though its enqueue succeeded. The commands behind it fail too until a
 * call has returned the error, so that the application cannot take stale bytes for results. */
static void pass_on_compile_error(cl_event command)
{
    cl_command_queue queue = command->queue;
    if (command->operations->compile_error)
        queue->compile_error = command->operations->compile_error;
    cl_int error = queue->compile_error;
    if (error)
        fail(command, error);
}

static void begin_command(cl_event command)
{
    pass_on_compile_error(command);
    if (command->is_timed)
        command->times[TIME_SUBMITTED] = clock_now();
    if (command->is_streamed)
        order_streams(command);
    event_progress(command, command->is_streamed || command->error ? CL_SUBMITTED : CL_RUNNING);
}

static void resume_on_migration_thread(struct deferred_call *deferred_call)
{
    struct scheduler *scheduler = &this_thread;
    scheduler->may_wait = true;
    ready_list_push(&scheduler->ready_list, CONTAINER_OF(deferred_call, struct _cl_event, deferred_call));
    run_ready_list(scheduler);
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
    finish_operation(&operation->op, DEVICE_OK, NULL);
}

/* Passes the command to a helper thread, which calls `run`. If that thread cannot be started, this fails the
 * command and returns false. */
static bool post_to_helper(cl_event command, enum helper_thread_id thread,
                           void (*run)(struct deferred_call *))
{
    if (!helper_thread_start(thread)) {
        fail(command, refuse_no_memory(command->context));
        return false;
    }
    command->deferred_call.run = run;
    helper_thread_post(thread, &command->deferred_call);
    return true;
}

static cl_int start_operation(struct operation *operation, bool must_fetch)
{
    WEFT_ASSERT(!must_fetch || this_thread.may_wait);
    if (must_fetch)
        TRY(operation_fetch(operation));
    TRY(operation_mark_written(operation));
    return operation->hooks->start ? operation->hooks->start(operation) : CL_SUCCESS;
}

/* Completes an operation that has no stream and nothing for the device to do. Its profiled time is that of
 * its fetch. */
static void skip_operation(cl_event command, struct operation *operation)
{
    if (command->is_timed)
        operation->op.ended = clock_now();
    complete_operation(command, operation, CL_SUCCESS);
}

static void submit_operation(const struct scheduler *scheduler, cl_event command, struct operation *operation)
{
    struct device_op *op = &operation->op;
    operation->command = command;
    op->stream = command->queue->stream;
    op->is_blocking = scheduler->may_wait && scheduler->enqueued == command && !operation->next;
    op->deferrable = scheduler->enqueued == command;
    op->needs_completion_signal = (command->is_observed && !operation->next) || operation->hooks->complete;
    op->timed = command->is_timed && (operation == command->operations || !operation->next || trace_is_on());
    op->finish = finish_operation;
    if (command->is_streamed)
        atomic_fetch_add(&command->unfinished, 1);

    struct device *backend = command->queue->device->backend;
    WEFT_ASSERT(only_blocking_locks_are_held());
    backend->functions->submit(backend, op);
}

/* Starts the command's next operation. Returns false once the command belongs to the device or to another
 * thread, after which it may be freed at any moment. */
static bool dispatch_operation(const struct scheduler *scheduler, cl_event command)
{
    struct operation *operation = command->next_operation;
    bool is_skipped = operation->op.kind == OP_NOTHING && !command->is_streamed;
    if (is_skipped && command->is_timed)
        operation->op.started = clock_now();

    bool must_fetch = !operation_is_resident(operation);
    if (must_fetch && !scheduler->may_wait)
        return !post_to_helper(command, MIGRATION_THREAD, resume_on_migration_thread);

    cl_int status = start_operation(operation, must_fetch);
    if (status != CL_SUCCESS) {
        fail(command, status);
        return true;
    }
    if (operation->may_run_on_caller && scheduler->enqueued == command) {
        call_on_host(&command->deferred_call);
        return false;
    }
    if (operation->on_host && operation->op.kind == OP_CALL)
        return !post_to_helper(command, operation->host_thread, call_on_host);

    command->next_operation = operation->next;
    bool is_still_owned = is_skipped || command->is_streamed;
    if (is_skipped)
        skip_operation(command, operation);
    else
        submit_operation(scheduler, command, operation);
    return is_still_owned;
}

/* A deferred command reaches the stream after its waiter's flush, so this flushes again, unless the next
 * ready command is for the same queue. */
static void note_submitted(struct scheduler *scheduler, cl_event command)
{
    graph_note_submitted(command, &scheduler->ready_list);
    cl_event next = scheduler->ready_list.first;
    if (command != scheduler->enqueued && !(next && next->queue == command->queue))
        queue_flush(command->queue);
}

/* Dispatches as many of the command's operations as can start now, and ends it if nothing is left to wait
 * for. */
static void advance(struct scheduler *scheduler, cl_event command)
{
    WEFT_ASSERT(!command->unready && !event_has_ended(command));
    if (atomic_load_explicit(&command->status, memory_order_relaxed) == CL_QUEUED)
        begin_command(command);
    while (command->next_operation && !command->error)
        if (!dispatch_operation(scheduler, command))
            return;

    if (command->is_streamed && !command->error)
        note_submitted(scheduler, command);
    if (!command->is_streamed || count_down(&command->unfinished))
        end_command(scheduler, command);
}

static void run_ready_list(struct scheduler *scheduler)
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
    run_ready_list(scheduler);
}

void schedule_compiled(cl_event command, cl_int status)
{
    command->operations->compile_error = status;
    if (!count_down(&command->unready))
        return;
    ready_list_push(&this_thread.ready_list, command);
    run_ready_list(&this_thread);
}

bool schedule_end_user_event(cl_event event, cl_int status)
{
    if (!atomic_exchange(&event->unfinished, 0))
        return false;
    event->context->unset_user_events--;

    /* A callback may release the application's reference before this returns. */
    struct scheduler *scheduler = &this_thread;
    graph_end(object_ref_internal(event), status, &scheduler->ready_list);
    run_ready_list(scheduler);
    object_unref_internal(event);
    return true;
}
