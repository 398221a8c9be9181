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

cl_int device_allocate(cl_context context, cl_device_id device, enum memory_kind kind, uint64_t size,
                       struct device_memory *memory)
{
    struct device *backend = device->root->backend;
    enum device_status status = backend->functions->allocate(backend, kind, size, memory);
    if (status == DEVICE_NO_MEMORY) {
        object_await_deferred();
        status = backend->functions->allocate(backend, kind, size, memory);
    }
    if (status == DEVICE_OK)
        return CL_SUCCESS;

    char message[256];
    snprintf(message, sizeof message, "%s cannot allocate %" PRIu64 " bytes", backend->capabilities.name,
             size);
    return report_device_status(context, status, message);
}

void device_free(cl_device_id device, enum memory_kind kind, uint64_t size, struct device_memory memory)
{
    struct device *backend = device->root->backend;
    backend->functions->free(backend, kind, size, memory);
}

/* ---- Running one step ---- */

struct lone_work {
    struct device_op op;
    enum device_status status;
    char message[256];
    atomic_bool is_done;
    sem_t done;
};

static void finish_lone_work(struct device_op *op, enum device_status status, const char *message)
{
    WEFT_ASSERT(only_blocking_locks_are_held());
    struct lone_work *lone = CONTAINER_OF(op, struct lone_work, op);
    lone->status = status;
    snprintf(lone->message, sizeof lone->message, "%s", message ? message : "");
    atomic_store(&lone->is_done, true);
    sem_post(&lone->done);
}

static bool lone_work_is_done(void *argument)
{
    struct lone_work *lone = argument;
    return atomic_load(&lone->is_done);
}

static enum device_status find_service_stream(cl_device_id device, struct device_stream **stream)
{
    struct device *backend = device->backend;
    *stream = atomic_load(&device->internal_stream);
    if (*stream || !backend->capabilities.has_streams)
        return DEVICE_OK;

    struct device_stream *created = NULL;
    enum device_status status = backend->functions->create_stream(backend, &created);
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
    TRY(report_device_status(context, find_service_stream(device->root, &stream), "cannot create a stream"));

    struct lone_work lone = {.op = *op};
    lone.op.stream = stream;
    lone.op.is_blocking = lone.op.needs_completion_signal = true;

    lone.op.finish = finish_lone_work;
    sem_init(&lone.done, 0, 0);

    struct device *backend = device->backend;
    WEFT_ASSERT(only_blocking_locks_are_held());
    backend->functions->submit(backend, &lone.op);
    if (!lone_work_is_done(&lone))
        backend->functions->wait_and_run(backend, stream, lone_work_is_done, &lone);
    while (sem_wait(&lone.done))
        continue;
    sem_destroy(&lone.done);
    op->started = lone.op.started;
    op->ended = lone.op.ended;
    return report_device_status(context, lone.status, lone.message);
}

/* ---- Sub-devices ---- */

static void destroy_sub_device(struct object *object)
{
    cl_device_id part = (cl_device_id)object;
    part->backend->functions->destroy_sub_device(part->backend);
    object_unref_internal(part->parent);
    free(part);
}

cl_int device_create_sub_device(cl_device_id parent, uint32_t first, uint32_t count,
                                const cl_device_partition_property *partition, size_t partition_length,
                                cl_device_id *part)
{
    cl_device_id device = calloc(1, sizeof *device + partition_length * sizeof *partition);
    if (!device)
        return refuse_no_memory(NULL);

    struct device *whole = parent->backend;
    enum device_status status = whole->functions->create_sub_device(whole, first, count, &device->backend);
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
    *part = device;
    return CL_SUCCESS;
}
