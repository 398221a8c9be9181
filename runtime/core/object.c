/* Counts references, and destroys an object when it has none. */
#include "runtime/core/object.h"

#include "base/assert.h"
#include "runtime/check/leaks.h"

#include <unistd.h>

#define ONE_REFERENCE ((uint64_t)1 << 32)

const void *object_dispatch;
void *_Atomic object_dispatch_data;
_Thread_local bool object_defers_destruction;

void object_init(struct object *object, enum object_kind kind, void (*destroy)(struct object *))
{
    object->dispatch = object_dispatch;
    object->dispatch_data = object_dispatch_data;
    object->kind = kind;
    object->destroy = destroy;
    atomic_init(&object->counts, ONE_REFERENCE);
    leaks_watch(object);
}

static atomic_uint deferred_count;

static void destroy_deferred(struct deferred_call *deferred_call)
{
    struct object *object = CONTAINER_OF(deferred_call, struct object, disposal);
    object->destroy(object);
    deferred_count--;
}

/* The wait is limited because the callback thread may be the caller, or may be waiting for it. */
void object_await_deferred(void)
{
    enum { TIMEOUT_MILLISECONDS = 1000 };
    for (int i = 0; deferred_count && i < TIMEOUT_MILLISECONDS; i++)
        usleep(1000);
}

void object_reset_after_fork(void)
{
    deferred_count = 0;
}

static void dispose(struct object *object)
{
    WEFT_ASSERT(object->kind != OBJECT_KIND_END);
    bool is_event = object->kind == OBJECT_EVENT;
    leaks_forget(object);
    object->kind = OBJECT_KIND_END;
    if (is_event || !object_defers_destruction) {
        object->destroy(object);
        return;
    }
    deferred_count++;
    object->disposal.run = destroy_deferred;
    helper_thread_post(CALLBACK_THREAD, &object->disposal);
}

void object_retain(void *handle)
{
    struct object *object = handle;
    atomic_fetch_add_explicit(&object->counts, ONE_REFERENCE, memory_order_relaxed);
}

bool object_retain_if_referenced(void *handle)
{
    struct object *object = handle;
    uint64_t counts = atomic_load(&object->counts);
    while (counts >= ONE_REFERENCE)
        if (atomic_compare_exchange_weak(&object->counts, &counts, counts + ONE_REFERENCE))
            return true;
    return false;
}

bool object_release(void *handle)
{
    struct object *object = handle;
    uint64_t counts = atomic_load_explicit(&object->counts, memory_order_relaxed);
    do {
        if (counts < ONE_REFERENCE)
            return false;
    } while (!atomic_compare_exchange_weak(&object->counts, &counts, counts - ONE_REFERENCE));

    if (counts == ONE_REFERENCE)
        dispose(object);
    return true;
}

cl_uint object_references(const void *handle)
{
    const struct object *object = handle;
    return atomic_load(&object->counts) / ONE_REFERENCE;
}

void *object_ref_internal(void *handle)
{
    struct object *object = handle;
    if (object)
        atomic_fetch_add_explicit(&object->counts, 1, memory_order_relaxed);
    return handle;
}

void object_unref_internal(void *handle)
{
    struct object *object = handle;
    if (!object)
        return;
    uint64_t before = atomic_fetch_sub(&object->counts, 1);
    WEFT_ASSERT(before % ONE_REFERENCE > 0);
    if (before == 1)
        dispose(object);
}
