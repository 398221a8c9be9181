/* Keeps the set of live objects while WEFT_CHECK is on. */
#include "runtime/check/leaks.h"

#include "base/mutex.h"
#include "runtime/check/findings.h"
#include "runtime/core/error.h"
#include "runtime/memory/memory.h"

#include <inttypes.h>
#include <search.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct live_object {
    struct object *object;
    const char *entry_point; /* The call that created the object. */
};

/* The leaks of one kind from one entry point. */
struct tally {
    enum object_kind kind;
    const char *entry_point;
    uint64_t count, size;
};

/* These are filled once, at exit. */
static struct tally tallies[128];
static size_t tally_count;

static struct mutex lock = MUTEX_INITIALIZER(LOCK_LEAKS); /* Guards `live`. */
static void *live;                                        /* A search tree of struct live_object. */
/* The process that reports leaks. A forked child does not, since it has copies of its parent's objects. */
static _Atomic pid_t owner;

static int compare_objects(const void *first, const void *second)
{
    uintptr_t left = (uintptr_t)((const struct live_object *)first)->object;
    uintptr_t right = (uintptr_t)((const struct live_object *)second)->object;
    return (left > right) - (left < right);
}

static bool is_watching(void)
{
    pid_t nobody = 0;

    if (!findings_are_on())
        return false;
    atomic_compare_exchange_strong(&owner, &nobody, getpid());
    return owner == getpid();
}

void leaks_watch(struct object *object)
{
    struct live_object *entry = is_watching() ? malloc(sizeof *entry) : NULL;
    if (!entry)
        return;

    *entry = (struct live_object){object, report_entry_point};
    mutex_lock(&lock);
    struct live_object **node = (struct live_object **)tsearch(entry, &live, compare_objects);
    if (!node || *node != entry)
        free(entry);
    mutex_unlock(&lock);
}

void leaks_forget(struct object *object)
{
    struct live_object key = {object, NULL};

    if (!is_watching())
        return;
    mutex_lock(&lock);
    struct live_object **node = (struct live_object **)tfind(&key, &live, compare_objects);
    struct live_object *entry = node ? *node : NULL;
    tdelete(&key, &live, compare_objects);
    mutex_unlock(&lock);
    free(entry);
}

static bool is_leak(const struct object *object)
{
    if (object->kind == OBJECT_PLATFORM || (object->kind == OBJECT_DEVICE && !((cl_device_id)object)->parent))
        return false;
    return object_references(object) > 0;
}

static void count_object(const void *node, VISIT visit, int depth)
{
    const struct live_object *entry = *(struct live_object *const *)node;
    struct object *object = entry->object;
    size_t i = 0;

    (void)depth;
    if ((visit != postorder && visit != leaf) || !is_leak(object))
        return;
    while (i < tally_count &&
           (tallies[i].kind != object->kind || tallies[i].entry_point != entry->entry_point))
        i++;
    if (i == COUNT_OF(tallies))
        return;
    if (i == tally_count)
        tallies[tally_count++] = (struct tally){object->kind, entry->entry_point, 0, 0};
    tallies[i].count++;
    if (object->kind == OBJECT_MEMORY && !((cl_mem)object)->parent)
        tallies[i].size += ((cl_mem)object)->size;
}

static void report_tally(const struct tally *tally)
{
    static const char *const names[] = {"platform",      "sub-device",     "context",  "queue",
                                        "memory object", "sampler",        "program",  "kernel",
                                        "event",         "command buffer", "semaphore"};
    const char *name = names[tally->kind - OBJECT_PLATFORM];
    struct bytes message = {0};

    _Static_assert(COUNT_OF(names) == OBJECT_KIND_END - OBJECT_PLATFORM, "a name for each kind");
    bytes_print(&message, "%" PRIu64 " %s%s", tally->count, name, tally->count == 1 ? "" : "s");
    if (tally->size)
        bytes_print(&message, " of %" PRIu64 " bytes", tally->size);
    bytes_print(&message, " never released");
    findings_add(
        &(struct finding){"leak", bytes_text(&message), .call = tally->entry_point, .count = tally->count});
    bytes_free(&message);
}

/* Reports leaks after the application's own exit handlers and destructors, which may still release
 * objects. */
__attribute__((destructor(102))) static void report_leaks(void)
{
    if (owner != getpid())
        return;
    mutex_lock(&lock);
    twalk(live, count_object);
    mutex_unlock(&lock);
    for (size_t i = 0; i < tally_count; i++)
        report_tally(&tallies[i]);
}
