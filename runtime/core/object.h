/* What every OpenCL object starts with: the loader's dispatch pointer, its kind and its reference counts. */
#pragma once

#include "runtime/core/helper_thread.h"

#include <CL/cl_weft.h>
#include <stdatomic.h>

/* Returns from the calling function if `call` gives anything but CL_SUCCESS. */
#define TRY(call)                     \
    do {                              \
        cl_int try_status = (call);   \
        if (try_status != CL_SUCCESS) \
            return try_status;        \
    } while (0)

/* The kinds start at an unusual number, so that memory that is not an object is unlikely to pass for one. */
enum object_kind {
    OBJECT_PLATFORM = 0x57ef7c00,
    OBJECT_DEVICE,
    OBJECT_CONTEXT,
    OBJECT_QUEUE,
    OBJECT_MEMORY,
    OBJECT_SAMPLER,
    OBJECT_PROGRAM,
    OBJECT_KERNEL,
    OBJECT_EVENT,
    OBJECT_COMMAND_BUFFER,
    OBJECT_SEMAPHORE,
    OBJECT_KIND_END,
};

/* The first member of every struct _cl_*. The application's references and Weft's internal references are
 * counted separately, and the object lives while it has either. */
struct object {
    const void *dispatch;
    void *dispatch_data; /* The loader's own pointer, under cl_khr_icd 2.0. */
    enum object_kind kind;
    _Atomic uint64_t counts; /* The application's references << 32 | internal references. */
    void (*destroy)(struct object *);
    struct deferred_call disposal;
};

/* What new objects start with. The ICD layer sets the table before it makes the platform, and the data when
 * the loader gives it. */
extern const void *object_dispatch;
extern void *_Atomic object_dispatch_data;

/* While a thread has this set, an object whose last reference it drops is destroyed on the callback thread.
 * Events are destroyed at once, since that neither waits nor calls the application. */
extern _Thread_local bool object_defers_destruction;

/* Waits up to a second for deferred destructions, which may be about to free memory. */
void object_await_deferred(void);

void object_reset_after_fork(void);

/* Initialises an object with one reference of the application's. `destroy` frees the object. It never runs
 * inside the scheduler unless the object is an event, so it may call the application and wait for devices. */
void object_init(struct object *object, enum object_kind kind, void (*destroy)(struct object *));

static inline bool object_is(const void *handle, enum object_kind kind)
{
    return handle && ((const struct object *)handle)->kind == kind;
}

/* These count the application's references. Releasing one that it does not have does nothing and returns
 * false. */
void object_retain(void *handle);
bool object_retain_if_referenced(void *handle); /* It is for a handle that another thread may be releasing. */
bool object_release(void *handle);
cl_uint object_references(const void *handle);

/* These count Weft's internal references. Both accept NULL; object_ref_internal returns its argument. */
void *object_ref_internal(void *handle);
void object_unref_internal(void *handle);

/* Makes the first reference of a new object internal, for an object that the application is not given. */
static inline void object_keep_private(struct object *object)
{
    atomic_init(&object->counts, 1);
}
