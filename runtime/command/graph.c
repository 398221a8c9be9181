/* Links commands, and counts down what each waits for. Only the thread that takes a count to zero acts on
 * it. */
#include "runtime/command/graph.h"

#include "base/mutex.h"

static struct mutex lock = ADAPTIVE_MUTEX_INITIALIZER(LOCK_GRAPH);

void graph_lock(void)
{
    mutex_lock(&lock);
}

void graph_unlock(void)
{
    mutex_unlock(&lock);
}

bool graph_is_locked(void)
{
    return mutex_is_held(&lock);
}

void graph_reset_after_fork(void)
{
    lock = (struct mutex)ADAPTIVE_MUTEX_INITIALIZER(LOCK_GRAPH);
}

/* ---- Adding ---- */

/* Adds 1 to a count of a command that is being added. No other thread can reach that command until the
 * graph's lock is released, so no atomic addition is needed. */
static void count_up(atomic_uint *count)
{
    atomic_store_explicit(count, atomic_load_explicit(count, memory_order_relaxed) + 1, memory_order_relaxed);
}

static void add_edge(struct edge *edge, cl_event older, cl_event younger, bool passes_failure)
{
    WEFT_ASSERT(graph_is_locked() && !event_has_ended(older));
    bool same_device =
        older->is_streamed && younger->is_streamed && older->queue->device == younger->queue->device;
    *edge = (struct edge){
        .next = older->successors,
        .successor = younger,
        .passes_failure = passes_failure,
        .opens_on_submission = same_device,
        .is_open = same_device && older->is_submitted,
        .other_queue =
            same_device && older->queue != younger->queue ? object_ref_internal(older->queue) : NULL,
    };
    older->successors = edge;
    count_up(&younger->unfinished);
    if (!edge->is_open)
        count_up(&younger->unready);
}

static void follow_wait_list(cl_event command, struct event_list waits)
{
    for (cl_uint i = 0; i < waits.count; i++) {
        cl_int status = atomic_load(&waits.events[i]->status);
        command->from_waits[i].other_queue = NULL;
        if (status > CL_COMPLETE)
            add_edge(&command->from_waits[i], waits.events[i], command, true);
        else if (status < CL_COMPLETE)
            command->error = CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST;
    }
}

/* Orders a command within its queue. One that follows all earlier commands needs edges only from the queue's
 * leaves. Each leaf has room for that edge in itself, so this allocates nothing and takes amortised constant
 * time. */
static void follow_queue(cl_event command)
{
    cl_command_queue queue = command->queue;
    bool in_order = !(queue->properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
    bool is_barrier = command->type == CL_COMMAND_BARRIER;

    command->follows_all =
        in_order || (!command->wait_count && (is_barrier || command->type == CL_COMMAND_MARKER));
    if (command->follows_all) {
        LIST_FOR_EACH (node, &queue->leaves) {
            cl_event older = CONTAINER_OF(node, struct _cl_event, in_leaves);
            list_remove(node);
            add_edge(&older->to_next_in_order, older, command, false);
        }
    } else if (queue->barrier) {
        add_edge(&command->from_barrier, queue->barrier, command, false);
    }

    if (in_order || is_barrier)
        queue->barrier = command;
    command->number = queue->enqueued;
    atomic_store_explicit(&queue->enqueued, command->number + 1, memory_order_relaxed);
    list_append(&queue->commands, &command->in_commands);
    list_append(&queue->leaves, &command->in_leaves);
}

bool graph_add(cl_event command, struct event_list waits)
{
    graph_lock();
    follow_wait_list(command, waits);
    follow_queue(command);
    bool is_ready = !command->unready;
    graph_unlock();
    return is_ready;
}

/* ---- Counting down ---- */

void graph_note_submitted(cl_event command, struct ready_list *ready_list)
{
    graph_lock();
    command->is_submitted = true;
    for (struct edge *edge = command->successors; edge; edge = edge->next) {
        edge->is_open = edge->opens_on_submission;
        if (edge->is_open && count_down(&edge->successor->unready))
            ready_list_push(ready_list, edge->successor);
    }
    graph_unlock();
}

static void leave_queue(cl_event command)
{
    list_remove(&command->in_commands);
    list_remove(&command->in_leaves);
    if (command->queue->barrier == command)
        command->queue->barrier = NULL;
}

/* The edge is passed by value because it may be stored in the successor, which another thread may end and
 * free as soon as its counts are down. */
static void end_edge(struct edge edge, bool failed, struct ready_list *ready_list)
{
    cl_event successor = edge.successor;
    if (failed && edge.passes_failure)
        successor->error = CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST;

    bool has_nothing_left = count_down(&successor->unfinished);
    if (edge.is_open ? has_nothing_left : count_down(&successor->unready))
        ready_list_push(ready_list, successor);
}

/* A list of successors has the newest first, and the oldest should be dispatched first. */
static struct edge *reverse(struct edge *edge)
{
    struct edge *reversed = NULL;
    for (struct edge *next; edge; edge = next) {
        next = edge->next;
        edge->next = reversed;
        reversed = edge;
    }
    return reversed;
}

void graph_end(cl_event event, cl_int status, struct ready_list *ready_list)
{
    graph_lock();
    if (event->queue)
        leave_queue(event);
    struct edge *successors = event->successors;
    struct event_notifications notifications = event_end(event, status);
    graph_unlock();

    event_send(notifications);
    for (struct edge *edge = reverse(successors), *next; edge; edge = next) {
        next = edge->next;
        end_edge(*edge, status != CL_COMPLETE, ready_list);
    }
}

/* ---- Queries ---- */

cl_event graph_ref_unfinished(cl_command_queue queue, uint64_t count)
{
    cl_event found = NULL;
    graph_lock();
    if (!list_is_empty(&queue->commands)) {
        cl_event oldest = CONTAINER_OF(queue->commands.next, struct _cl_event, in_commands);
        cl_event newest = CONTAINER_OF(queue->commands.previous, struct _cl_event, in_commands);
        if (oldest->number < count)
            found = object_ref_internal(newest->number < count ? newest : oldest);
    }
    graph_unlock();
    return found;
}
