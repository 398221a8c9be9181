/* What the runtime does with a device outside the command graph. */
#include "base/mutex.h"
#include "runtime/core/error.h"
#include "runtime/core/platform.h"

#include <inttypes.h>
#include <semaphore.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

bool device_can_access_host_memory_of(cl_device_id device, cl_device_id allocator)
{
    const struct device *backend = device->root->backend;
    return device->root == allocator || backend->capabilities.uses_host_memory ||
           (backend->functions->can_access_host_memory_of &&
            backend->functions->can_access_host_memory_of(backend, allocator->backend));
}

bool device_is_available(cl_device_id device)
{
    struct device *backend = device->backend;
    return !backend->functions->is_unusable_after_fork ||
           !backend->functions->is_unusable_after_fork(backend);
}

enum device_status device_try_allocate(cl_device_id device, enum memory_kind kind, uint64_t size,
                                       struct device_memory *memory)
{
    struct device *backend = device->root->backend;
    enum device_status status = backend->functions->allocate(backend, kind, size, memory);
    if (status == DEVICE_NO_MEMORY) {
        object_await_deferred();
        status = backend->functions->allocate(backend, kind, size, memory);
    }
    return status;
}

cl_int device_allocate(cl_context context, cl_device_id device, enum memory_kind kind, uint64_t size,
                       struct device_memory *memory)
{
    enum device_status status = device_try_allocate(device, kind, size, memory);
    if (status == DEVICE_OK)
        return CL_SUCCESS;

    char message[256];
    snprintf(message, sizeof message, "%s cannot allocate %" PRIu64 " bytes",
             device_capabilities(device)->name, size);
    return report_device_status(context, status, message);
}

void device_free(cl_device_id device, enum memory_kind kind, uint64_t size, struct device_memory memory)
{
    struct device *backend = device->root->backend;
    backend->functions->free(backend, kind, size, memory);
}

/* ---- Running one op ---- */

struct blocking_op {
    struct device_op op;
    enum device_status status;
    char message[256];
    atomic_bool is_done;
    sem_t done;
};

static void finish_blocking_op(struct device_op *op, enum device_status status, const char *message)
{
    WEFT_ASSERT(only_blocking_locks_are_held());
    struct blocking_op *blocking = CONTAINER_OF(op, struct blocking_op, op);
    blocking->status = status;
    snprintf(blocking->message, sizeof blocking->message, "%s", message ? message : "");
    atomic_store(&blocking->is_done, true);
    sem_post(&blocking->done);
}

static bool blocking_op_is_done(void *argument)
{
    struct blocking_op *blocking = argument;
    return atomic_load(&blocking->is_done);
}

static enum device_status find_internal_stream(cl_device_id device, struct device_stream **stream)
{
    struct device *backend = device->backend;
    *stream = atomic_load(&device->internal_stream);
    if (*stream || !backend->capabilities.has_streams)
        return DEVICE_OK;

    struct device_stream *created = NULL;
    enum device_status status = backend->functions->create_stream(backend, PRIORITY_MEDIUM, &created);
    if (status != DEVICE_OK)
        return status;
    if (atomic_compare_exchange_strong(&device->internal_stream, stream, created))
        *stream = created;
    else
        backend->functions->destroy_stream(backend, created);
    return DEVICE_OK;
}

cl_int device_run(cl_context context, cl_device_id device, struct device_op *op)
{
    struct device_stream *stream = NULL;
    TRY(report_device_status(context, find_internal_stream(device->root, &stream), "cannot create a stream"));

    struct blocking_op blocking = {.op = *op};
    blocking.op.stream = stream;
    blocking.op.is_blocking = blocking.op.needs_completion_signal = true;

    blocking.op.finish = finish_blocking_op;
    sem_init(&blocking.done, 0, 0);

    struct device *backend = device->backend;
    WEFT_ASSERT(only_blocking_locks_are_held());
    backend->functions->submit(backend, &blocking.op);
    if (!blocking_op_is_done(&blocking))
        backend->functions->wait_and_run(backend, stream, blocking_op_is_done, &blocking);
    while (sem_wait(&blocking.done))
        continue;
    sem_destroy(&blocking.done);
    op->started = blocking.op.started;
    op->ended = blocking.op.ended;
    return report_device_status(context, blocking.status, blocking.message);
}

/* ---- Sub-devices ---- */

static void destroy_sub_device(struct object *object)
{
    cl_device_id sub_device = (cl_device_id)object;
    sub_device->backend->functions->destroy_sub_device(sub_device->backend);
    object_unref_internal(sub_device->parent);
    free(sub_device);
}

cl_int device_create_sub_device(cl_device_id parent, uint32_t first, uint32_t count,
                                const cl_device_partition_property *partition, size_t partition_length,
                                cl_device_id *sub_device)
{
    cl_device_id device = calloc(1, sizeof *device + partition_length * sizeof *partition);
    if (!device)
        return refuse_no_memory(NULL);

    struct device *backend = parent->backend;
    enum device_status status =
        backend->functions->create_sub_device(backend, first, count, &device->backend);
    if (status != DEVICE_OK) {
        free(device);
        return report_device_status(NULL, status, "cannot create the sub-device");
    }

    object_init(&device->object, OBJECT_DEVICE, destroy_sub_device);
    device->type = parent->type;
    device->parent = object_ref_internal(parent);
    device->root = parent->root;
    device->memory_node = parent->memory_node;
    device->partition = memcpy(device + 1, partition, partition_length * sizeof *partition);
    device->partition_length = partition_length;
    *sub_device = device;
    return CL_SUCCESS;
}
