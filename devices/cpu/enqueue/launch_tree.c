/* Tracks the dependencies in a launch tree. An update propagates through worklists, not by recursion, and
 * the launches that it makes ready start only after the tree's lock is released. */
#include "devices/cpu/enqueue/launch_tree.h"

#include "base/assert.h"
#include "base/thread.h"

#include <stdlib.h>
#include <string.h>

/* Past this many bytes, a kernel that enqueues without end is told that the queue is full. */
static const uint64_t max_tree_size = 1 << 30;

/* The commands that one update has completed, and those that it has made ready to launch. Both lists are
 * linked by in_worklist. */
struct worklists {
    struct launch_tree *tree;
    struct list complete, launches;
};

static void end_launch(struct device_op *op, enum device_status status, const char *message);

static struct child_command *take_first(struct list *list)
{
    if (list_is_empty(list))
        return NULL;
    struct child_command *command = CONTAINER_OF(list->next, struct child_command, in_worklist);
    list_remove(&command->in_worklist);
    return command;
}

static void free_dependents(struct dependent *dependent)
{
    for (struct dependent *next; dependent; dependent = next) {
        next = dependent->next;
        free(dependent);
    }
}

static void free_command(struct child_command *command)
{
    WEFT_ASSERT(command->tree->size >= command->size);
    command->tree->size -= command->size;
    list_remove(&command->in_tree);
    free_dependents(command->dependents);
    free(command);
}

/* ---- With the lock held ---- */

static void note_failure(struct launch_tree *tree, enum device_status status, const char *message)
{
    if (tree->status != DEVICE_OK)
        return;
    tree->status = status;
    bytes_print(&tree->message, "%s", message);
}

static void count_finished(struct worklists *work, struct child_command *command)
{
    WEFT_ASSERT(mutex_is_held(&work->tree->lock) && command->unfinished > 0);
    if (!--command->unfinished)
        list_append(&work->complete, &command->in_worklist);
}

static void resolve_dependency(struct worklists *work, struct child_command *command)
{
    WEFT_ASSERT(mutex_is_held(&work->tree->lock) && command->pending_count > 0);
    if (--command->pending_count)
        return;
    if (command->op.kind == OP_LAUNCH && !command->has_failed) {
        work->tree->running++;
        list_append(&work->launches, &command->in_worklist);
        return;
    }
    command->op.started = command->op.ended = clock_now();
    count_finished(work, command);
}

static void write_times(const struct child_command *command, uint64_t times[2])
{
    times[0] = command->op.ended - command->op.started;
    times[1] = command->completed - command->op.started;
}

static void complete(struct worklists *work, struct child_command *command)
{
    command->completed = clock_now();
    for (const struct dependent *dependent = command->dependents; dependent; dependent = dependent->next) {
        if (dependent->times) {
            write_times(command, dependent->times);
            continue;
        }
        dependent->waiter->has_failed |= command->has_failed;
        resolve_dependency(work, dependent->waiter);
    }
    if (command->parent) {
        if (command->has_failed)
            note_failure(work->tree, DEVICE_FAULT,
                         "a command that a kernel enqueued waited for an event that failed");
        command->parent->has_failed |= command->has_failed;
        count_finished(work, command->parent);
    }
    if (!--command->references)
        free_command(command);
}

/* ---- Taking and releasing the lock ---- */

static void begin_update(struct worklists *work, struct launch_tree *tree)
{
    work->tree = tree;
    list_init(&work->complete);
    list_init(&work->launches);
    mutex_lock(&tree->lock);
}

/* Finishes the host's op and frees the tree. It is called when no kernel runs, so a command that is still
 * incomplete can never complete. */
static void finish_tree(struct launch_tree *tree)
{
    LIST_FOR_EACH (node, &tree->commands) {
        struct child_command *command = CONTAINER_OF(node, struct child_command, in_tree);
        if (command->parent && command->unfinished)
            note_failure(tree, DEVICE_FAULT,
                         "a command that a kernel enqueued waits for an event that never completes");
        free_command(command);
    }
    tree->host_op->ended = clock_now();
    tree->host_op->finish(tree->host_op, tree->status, bytes_text(&tree->message));
    bytes_free(&tree->message);
    mutex_destroy(&tree->lock);
    free(tree);
}

/* Propagates completions, releases the lock, and starts the launches that have become ready. The tree may
 * be freed by the time that this returns. */
static void end_update(struct worklists *work)
{
    struct launch_tree *tree = work->tree;
    for (struct child_command *command; (command = take_first(&work->complete));)
        complete(work, command);
    bool is_over = !tree->running;
    mutex_unlock(&tree->lock);

    /* Each of these launches counts as running, so the tree lives until the last is handed over. */
    for (struct child_command *command; (command = take_first(&work->launches));) {
        struct bytes log = {0};
        enum device_status status =
            tree->device->functions->prepare_launch(tree->device, &command->op.launch, &log);
        if (status == DEVICE_OK)
            tree->run(tree->device, &command->op);
        else
            end_launch(&command->op, status, bytes_text(&log));
        bytes_free(&log);
    }
    if (is_over)
        finish_tree(tree);
}

static void end_launch(struct device_op *op, enum device_status status, const char *message)
{
    struct child_command *command = CONTAINER_OF(op, struct child_command, op);
    struct launch_tree *tree = command->tree;
    struct worklists work;
    begin_update(&work, tree);
    if (!command->parent)
        tree->host_op->started = op->started;
    if (status != DEVICE_OK) {
        note_failure(tree, status, message);
        command->has_failed = true;
    }
    for (struct child_command *child; (child = take_first(&command->children));) {
        child->has_failed |= command->has_failed;
        resolve_dependency(&work, child);
    }
    count_finished(&work, command);
    WEFT_ASSERT(tree->running > 0);
    tree->running--;
    end_update(&work);
}

/* ---- Commands ---- */

struct child_command *launch_tree_create_command(struct launch_tree *tree, uint64_t extra)
{
    uint64_t size =
        round_up(sizeof(struct child_command), MEMORY_ALIGNMENT) + round_up(extra, MEMORY_ALIGNMENT);
    struct child_command *command = aligned_alloc(MEMORY_ALIGNMENT, size);
    if (!command)
        return NULL;
    memset(command, 0, size);
    command->op.finish = end_launch;
    command->tree = tree;
    command->size = size;
    command->unfinished = command->references = 1;
    list_init(&command->children);
    return command;
}

static struct dependent *allocate_dependents(uint32_t count, bool *is_complete)
{
    struct dependent *first = NULL;
    for (; count; count--) {
        struct dependent *dependent = calloc(1, sizeof *dependent);
        if (!dependent)
            break;
        dependent->next = first;
        first = dependent;
    }
    *is_complete = !count;
    return first;
}

/* Moves the first of the `unused` dependents to the command, and returns it. */
static struct dependent *attach(struct child_command *command, struct dependent **unused)
{
    struct dependent *dependent = *unused;
    *unused = dependent->next;
    dependent->next = command->dependents;
    return command->dependents = dependent;
}

bool launch_tree_add(struct child_command *command, struct child_command *parent,
                     struct child_command *const *waits, uint32_t wait_count, bool is_retained)
{
    struct launch_tree *tree = command->tree;
    bool has_room;
    struct dependent *unused = allocate_dependents(wait_count, &has_room);
    mutex_lock(&tree->lock);
    has_room &= tree->size + command->size <= max_tree_size;
    if (has_room) {
        tree->size += command->size;
        list_append(&tree->commands, &command->in_tree);
        command->parent = parent;
        command->is_user_event = !parent;
        if (is_retained)
            command->references++;
        command->pending_count = 1;
    }
    if (has_room && parent) {
        parent->unfinished++;
        list_append(&parent->children, &command->in_worklist);
    }
    for (uint32_t i = 0; has_room && i < wait_count; i++) {
        if (waits[i]->unfinished) {
            attach(waits[i], &unused)->waiter = command;
            command->pending_count++;
        } else {
            command->has_failed |= waits[i]->has_failed;
        }
    }
    mutex_unlock(&tree->lock);
    free_dependents(unused);
    if (!has_room)
        free(command);
    return has_room;
}

void child_command_retain(struct child_command *command)
{
    mutex_lock(&command->tree->lock);
    command->references++;
    mutex_unlock(&command->tree->lock);
}

void child_command_release(struct child_command *command)
{
    struct launch_tree *tree = command->tree;
    mutex_lock(&tree->lock);
    /* A kernel that releases an event too often must not drop the tree's own reference. */
    uint64_t own_references = command->unfinished ? 1 : 0;
    if (command->references > own_references) {
        command->references--;
        if (!command->references)
            free_command(command);
    }
    mutex_unlock(&tree->lock);
}

void child_command_set_user_event(struct child_command *command, bool has_failed)
{
    struct worklists work;
    begin_update(&work, command->tree);
    if (command->is_user_event && command->pending_count) {
        command->has_failed = has_failed;
        resolve_dependency(&work, command);
    }
    end_update(&work);
}

void child_command_capture_times(struct child_command *command, uint64_t times[2])
{
    struct launch_tree *tree = command->tree;
    struct dependent *unused = calloc(1, sizeof *unused);
    mutex_lock(&tree->lock);
    if (!command->unfinished)
        write_times(command, times);
    else if (unused)
        attach(command, &unused)->times = times;
    else
        note_failure(tree, DEVICE_NO_HOST_MEMORY, "there is no room to capture an event's times");
    mutex_unlock(&tree->lock);
    free(unused);
}

void launch_tree_start(struct device *device, struct device_op *host_op, launch_runner *run)
{
    struct launch_tree *tree = malloc(sizeof *tree);
    struct child_command *first = tree ? launch_tree_create_command(tree, 0) : NULL;
    if (!first) {
        free(tree);
        host_op->finish(host_op, DEVICE_NO_HOST_MEMORY, "there is no room for the kernel's queue");
        return;
    }
    *tree = (struct launch_tree){
        .device = device, .run = run, .host_op = host_op, .size = first->size, .running = 1};
    mutex_init(&tree->lock, LOCK_LAUNCH_TREE);
    list_init(&tree->commands);
    list_append(&tree->commands, &first->in_tree);
    first->op.kind = OP_LAUNCH;
    first->op.launch = host_op->launch;
    first->op.is_blocking = host_op->is_blocking;
    first->op.deferrable = host_op->deferrable;
    run(device, &first->op);
}
