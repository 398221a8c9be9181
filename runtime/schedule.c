/* Moves commands on. A thread keeps a backlog and works through it in a loop, so a back end that finishes a
 * step inside `submit` causes no recursion, however long the chain. */
#include "runtime/schedule.h"

#include "base/thread.h"
#include "runtime/graph.h"
#include "runtime/report.h"
#include "runtime/trace_work.h"

struct scheduler {
    struct backlog backlog;
    bool is_active;    /* a call further up this thread's stack will work through the backlog */
    bool may_wait;     /* the thread is not a device's, and has nothing better to do than wait for a fetch */
    cl_event enqueued; /* the command that this thread is enqueueing */
};

static _Thread_local struct scheduler this_thread;

static void work_through_backlog(struct scheduler *scheduler);

static void fail(cl_event command, cl_int error)
{
    cl_int none = CL_SUCCESS;
    atomic_compare_exchange_strong(&command->error, &none, error);
    command->queue->fault = error;
}

/* ---- Ending ---- */

static void collect_times(cl_event command)
{
    const struct action *last = command->actions;
    while (last->next)
        last = last->next;
    uint64_t *times = command->times;
    times[TIME_STARTED] = MAX(command->actions->work.started, times[TIME_SUBMITTED]);
    times[TIME_ENDED] = MAX(last->work.ended, times[TIME_STARTED]);
}

/* Its memory objects are let go first, so that a release after a wait frees them there and then. */
static void end_command(struct scheduler *scheduler, cl_event command)
{
    if (command->is_timed)
        collect_times(command);
    action_destroy(command->actions);
    graph_end(command, command->error, &scheduler->backlog);
    object_drop(command);
}

static void finish_step(struct work *work, enum device_status status, const char *message)
{
    struct action *action = CONTAINER_OF(work, struct action, work);
    cl_event command = action->command;
    cl_int error = CL_SUCCESS;
    if (status != DEVICE_OK) {
        report_entry_point = NULL;
        error = report_device_status(command->context, status, message);
        fail(command, error);
    }
    if (command->is_timed && status == DEVICE_OK)
        trace_work(command->queue->device, command->queue, command->type, work);
    if (action->hooks->complete)
        action->hooks->complete(action, error);

    if (command->is_streamed && atomic_fetch_sub(&command->unfinished, 1) != 1)
        return;
    struct scheduler *scheduler = &this_thread;
    backlog_push(&scheduler->backlog, command);
    work_through_backlog(scheduler);
}

/* ---- Dispatching ---- */

static void order_streams(cl_event command)
{
    struct device *backend = command->queue->device->backend;
    for (cl_uint i = 0; i < command->wait_count; i++) {
        cl_command_queue other = command->from_waits[i].other_queue;
        if (other)
            backend->operations->order_streams(backend, other->stream, command->queue->stream);
        object_drop(other);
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

static void resume_on_mover(struct errand *errand)
{
    struct scheduler *scheduler = &this_thread;
    scheduler->may_wait = true;
    backlog_push(&scheduler->backlog, CONTAINER_OF(errand, struct _cl_event, errand));
    work_through_backlog(scheduler);
}

static void call_on_host(struct errand *errand)
{
    cl_event command = CONTAINER_OF(errand, struct _cl_event, errand);
    struct action *action = command->next_action;
    command->next_action = action->next;
    action->command = command;
    action->work.started = clock_now();
    action->work.call.function(action->work.call.argument);
    action->work.ended = clock_now();
    finish_step(&action->work, DEVICE_OK, NULL);
}

/* Returns false, having failed the command, if the thread cannot be started. */
static bool hand_over(cl_event command, enum service_name service, void (*run)(struct errand *))
{
    if (!service_start(service)) {
        fail(command, refuse_no_memory(command->context));
        return false;
    }
    command->errand.run = run;
    service_post(service, &command->errand);
    return true;
}

static cl_int start_action(struct action *action, bool must_fetch)
{
    if (must_fetch)
        TRY(action_fetch(action));
    TRY(action_mark_written(action));
    return action->hooks->start ? action->hooks->start(action) : CL_SUCCESS;
}

/* A step with nothing for the device to do, outside a stream. Its time is that of its fetch. */
static void skip_step(cl_event command, struct action *action)
{
    if (command->is_timed)
        action->work.ended = clock_now();
    if (action->hooks->complete)
        action->hooks->complete(action, CL_SUCCESS);
}

static void submit_step(const struct scheduler *scheduler, cl_event command, struct action *action)
{
    struct work *work = &action->work;
    action->command = command;
    work->stream = command->queue->stream;
    work->awaited = scheduler->may_wait && scheduler->enqueued == command && !action->next;
    work->deferrable = scheduler->enqueued == command;
    work->observed = (command->is_observed && !action->next) || action->hooks->complete;
    work->timed = command->is_timed && (action == command->actions || !action->next || trace_is_on());
    work->finish = finish_step;
    if (command->is_streamed)
        atomic_fetch_add(&command->unfinished, 1);

    struct device *backend = command->queue->device->backend;
    backend->operations->submit(backend, work);
}

/* Returns false once the command has passed to the device or another thread, and may be gone. */
static bool take_step(const struct scheduler *scheduler, cl_event command)
{
    struct action *action = command->next_action;
    bool is_skipped = action->work.kind == WORK_NOTHING && !command->is_streamed;
    if (is_skipped && command->is_timed)
        action->work.started = clock_now();

    bool must_fetch = !action_has_its_bytes(action);
    if (must_fetch && !scheduler->may_wait)
        return !hand_over(command, SERVICE_MOVER, resume_on_mover);
    if (action->on_host && action->work.kind == WORK_CALL)
        return !hand_over(command, SERVICE_CALLBACKS, call_on_host);

    cl_int status = start_action(action, must_fetch);
    if (status != CL_SUCCESS) {
        fail(command, status);
        return true;
    }

    command->next_action = action->next;
    bool goes_on = is_skipped || command->is_streamed;
    if (is_skipped)
        skip_step(command, action);
    else
        submit_step(scheduler, command, action);
    return goes_on;
}

/* Whoever waits for a command that was held back has flushed its queue too early. */
static void note_submitted(struct scheduler *scheduler, cl_event command)
{
    graph_note_submitted(command, &scheduler->backlog);
    cl_event next = scheduler->backlog.first;
    if (command != scheduler->enqueued && !(next && next->queue == command->queue))
        queue_flush(command->queue);
}

static void advance(struct scheduler *scheduler, cl_event command)
{
    if (atomic_load_explicit(&command->status, memory_order_relaxed) == CL_QUEUED)
        begin_command(command);
    while (command->next_action && !command->error)
        if (!take_step(scheduler, command))
            return;

    if (command->is_streamed && !command->error)
        note_submitted(scheduler, command);
    if (!command->is_streamed || atomic_fetch_sub(&command->unfinished, 1) == 1)
        end_command(scheduler, command);
}

static void work_through_backlog(struct scheduler *scheduler)
{
    if (scheduler->is_active)
        return;

    scheduler->is_active = object_defers_destruction = true;
    for (cl_event command; (command = scheduler->backlog.first);) {
        scheduler->backlog.first = command->next_in_backlog;
        if (atomic_load(&command->unfinished))
            advance(scheduler, command);
        else
            end_command(scheduler, command);
    }
    *scheduler = (struct scheduler){0};
    object_defers_destruction = false;
}

void schedule_new(cl_event command, bool awaited)
{
    struct scheduler *scheduler = &this_thread;
    if (!scheduler->is_active) {
        scheduler->enqueued = command;
        scheduler->may_wait = awaited;
    }
    backlog_push(&scheduler->backlog, command);
    work_through_backlog(scheduler);
}

bool schedule_end_user_event(cl_event event, cl_int status)
{
    if (!atomic_exchange(&event->unfinished, 0))
        return false;

    /* A callback may release the application's reference before this returns. */
    struct scheduler *scheduler = &this_thread;
    graph_end(object_hold(event), status, &scheduler->backlog);
    work_through_backlog(scheduler);
    object_drop(event);
    return true;
}
