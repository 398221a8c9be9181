/* The graph of a family. Changes are worked off from lists, not by recursion, and launches start only after
 * the lock is released. */
#include "devices/cpu/enqueue/launch_tree.h"

#include "base/thread.h"

#include <stdlib.h>
#include <string.h>

/* Past this a kernel that enqueues without end is told that the queue is full. */
static const uint64_t most_family_size = 1 << 30;

/* What one change has set going. Both are linked by in_line. */
struct agenda {
    struct family *family;
    struct list complete, launches;
};

static void end_launch(struct device_op *op, enum device_status status, const char *message);

static struct member *take_first(struct list *line)
{
    if (list_is_empty(line))
        return NULL;
    struct member *member = CONTAINER_OF(line->next, struct member, in_line);
    list_remove(&member->in_line);
    return member;
}

static void free_consequences(struct consequence *consequence)
{
    for (struct consequence *next; consequence; consequence = next) {
        next = consequence->next;
        free(consequence);
    }
}

static void free_member(struct member *member)
{
    member->family->size -= member->size;
    list_remove(&member->in_family);
    free_consequences(member->consequences);
    free(member);
}

/* ---- With the lock held ---- */

static void note_failure(struct family *family, enum device_status status, const char *message)
{
    if (family->status != DEVICE_OK)
        return;
    family->status = status;
    bytes_print(&family->message, "%s", message);
}

static void count_finished(struct agenda *agenda, struct member *member)
{
    if (!--member->unfinished)
        list_append(&agenda->complete, &member->in_line);
}

static void remove_obstacle(struct agenda *agenda, struct member *member)
{
    if (--member->obstacles)
        return;
    if (member->op.kind == OP_LAUNCH && !member->has_failed) {
        agenda->family->running++;
        list_append(&agenda->launches, &member->in_line);
        return;
    }
    member->op.started = member->op.ended = clock_now();
    count_finished(agenda, member);
}

static void write_times(const struct member *member, uint64_t times[2])
{
    times[0] = member->op.ended - member->op.started;
    times[1] = member->completed - member->op.started;
}

static void complete(struct agenda *agenda, struct member *member)
{
    member->completed = clock_now();
    for (const struct consequence *consequence = member->consequences; consequence;
         consequence = consequence->next) {
        if (consequence->times) {
            write_times(member, consequence->times);
            continue;
        }
        consequence->waiter->has_failed |= member->has_failed;
        remove_obstacle(agenda, consequence->waiter);
    }
    if (member->parent) {
        if (member->has_failed)
            note_failure(agenda->family, DEVICE_FAULT,
                         "a command that a kernel enqueued waited for an event that failed");
        member->parent->has_failed |= member->has_failed;
        count_finished(agenda, member->parent);
    }
    if (!--member->references)
        free_member(member);
}

/* ---- Taking and releasing the lock ---- */

static void begin(struct agenda *agenda, struct family *family)
{
    agenda->family = family;
    list_init(&agenda->complete);
    list_init(&agenda->launches);
    mutex_lock(&family->lock);
}

/* No kernel runs, so nothing more can happen. */
static void dissolve(struct family *family)
{
    LIST_FOR_EACH (node, &family->members) {
        struct member *member = CONTAINER_OF(node, struct member, in_family);
        if (member->parent && member->unfinished)
            note_failure(family, DEVICE_FAULT,
                         "a command that a kernel enqueued waits for an event that never completes");
        free_member(member);
    }
    family->origin->ended = clock_now();
    family->origin->finish(family->origin, family->status, bytes_text(&family->message));
    bytes_free(&family->message);
    mutex_destroy(&family->lock);
    free(family);
}

static void settle(struct agenda *agenda)
{
    struct family *family = agenda->family;
    for (struct member *member; (member = take_first(&agenda->complete));)
        complete(agenda, member);
    bool is_over = !family->running;
    mutex_unlock(&family->lock);

    /* Each of these counts as running, so the family lasts until the last is handed over. */
    for (struct member *member; (member = take_first(&agenda->launches));) {
        struct bytes log = {0};
        enum device_status status =
            family->device->functions->prepare_launch(family->device, &member->op.launch, &log);
        if (status == DEVICE_OK)
            family->run(family->device, &member->op);
        else
            end_launch(&member->op, status, bytes_text(&log));
        bytes_free(&log);
    }
    if (is_over)
        dissolve(family);
}

static void end_launch(struct device_op *op, enum device_status status, const char *message)
{
    struct member *member = CONTAINER_OF(op, struct member, op);
    struct family *family = member->family;
    struct agenda agenda;
    begin(&agenda, family);
    if (!member->parent)
        family->origin->started = op->started;
    if (status != DEVICE_OK) {
        note_failure(family, status, message);
        member->has_failed = true;
    }
    for (struct member *child; (child = take_first(&member->children));) {
        child->has_failed |= member->has_failed;
        remove_obstacle(&agenda, child);
    }
    count_finished(&agenda, member);
    family->running--;
    settle(&agenda);
}

/* ---- Members ---- */

struct member *family_create_member(struct family *family, uint64_t extra)
{
    uint64_t size = round_up(sizeof(struct member), MEMORY_ALIGNMENT) + round_up(extra, MEMORY_ALIGNMENT);
    struct member *member = aligned_alloc(MEMORY_ALIGNMENT, size);
    if (!member)
        return NULL;
    memset(member, 0, size);
    member->op.finish = end_launch;
    member->family = family;
    member->size = size;
    member->unfinished = member->references = 1;
    list_init(&member->children);
    return member;
}

static struct consequence *allocate_consequences(uint32_t count, bool *is_complete)
{
    struct consequence *first = NULL;
    for (; count; count--) {
        struct consequence *consequence = calloc(1, sizeof *consequence);
        if (!consequence)
            break;
        consequence->next = first;
        first = consequence;
    }
    *is_complete = !count;
    return first;
}

/* Takes the first of the spare consequences. */
static struct consequence *attach(struct member *member, struct consequence **spare)
{
    struct consequence *consequence = *spare;
    *spare = consequence->next;
    consequence->next = member->consequences;
    return member->consequences = consequence;
}

bool family_add(struct member *member, struct member *parent, struct member *const *waits,
                uint32_t wait_count, bool is_held)
{
    struct family *family = member->family;
    bool has_room;
    struct consequence *spare = allocate_consequences(wait_count, &has_room);
    mutex_lock(&family->lock);
    has_room &= family->size + member->size <= most_family_size;
    if (has_room) {
        family->size += member->size;
        list_append(&family->members, &member->in_family);
        member->parent = parent;
        member->is_user_event = !parent;
        member->references += is_held;
        member->obstacles = 1;
    }
    if (has_room && parent) {
        parent->unfinished++;
        list_append(&parent->children, &member->in_line);
    }
    for (uint32_t i = 0; has_room && i < wait_count; i++) {
        if (waits[i]->unfinished) {
            attach(waits[i], &spare)->waiter = member;
            member->obstacles++;
        } else {
            member->has_failed |= waits[i]->has_failed;
        }
    }
    mutex_unlock(&family->lock);
    free_consequences(spare);
    if (!has_room)
        free(member);
    return has_room;
}

void family_retain(struct member *member)
{
    mutex_lock(&member->family->lock);
    member->references++;
    mutex_unlock(&member->family->lock);
}

void family_release(struct member *member)
{
    struct family *family = member->family;
    mutex_lock(&family->lock);
    bool is_held = member->references > (member->unfinished != 0);
    if (is_held && !--member->references)
        free_member(member);
    mutex_unlock(&family->lock);
}

void family_set_user_event(struct member *member, bool has_failed)
{
    struct agenda agenda;
    begin(&agenda, member->family);
    if (member->is_user_event && member->obstacles) {
        member->has_failed = has_failed;
        remove_obstacle(&agenda, member);
    }
    settle(&agenda);
}

void family_capture_times(struct member *member, uint64_t times[2])
{
    struct family *family = member->family;
    struct consequence *spare = calloc(1, sizeof *spare);
    mutex_lock(&family->lock);
    if (!member->unfinished)
        write_times(member, times);
    else if (spare)
        attach(member, &spare)->times = times;
    else
        note_failure(family, DEVICE_NO_HOST_MEMORY, "there is no room to capture an event's times");
    mutex_unlock(&family->lock);
    free(spare);
}

void family_start(struct device *device, struct device_op *origin, family_runner *run)
{
    struct family *family = malloc(sizeof *family);
    struct member *first = family ? family_create_member(family, 0) : NULL;
    if (!first) {
        free(family);
        origin->finish(origin, DEVICE_NO_HOST_MEMORY, "there is no room for the kernel's queue");
        return;
    }
    *family =
        (struct family){.device = device, .run = run, .origin = origin, .size = first->size, .running = 1};
    mutex_init(&family->lock, LOCK_LAUNCH_TREE);
    list_init(&family->members);
    list_append(&family->members, &first->in_family);
    first->op.kind = OP_LAUNCH;
    first->op.launch = origin->launch;
    first->op.is_blocking = origin->is_blocking;
    first->op.deferrable = origin->deferrable;
    run(device, &first->op);
}
