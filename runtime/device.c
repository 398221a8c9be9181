/* What the runtime does with a device outside the command graph. */
#include "runtime/platform.h"
#include "runtime/report.h"

#include <inttypes.h>
#include <semaphore.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static bool is_listed(const struct capability *list, const char *name)
{
    for (; list->name; list++)
        if (!strcmp(list->name, name))
            return true;
    return false;
}

bool device_has(cl_device_id device, const char *name)
{
    const struct compiler_target *target = &device_capabilities(device)->target;
    return is_listed(target->extensions, name) || is_listed(target->features, name);
}

bool device_is_available(cl_device_id device)
{
    struct device *backend = device->backend;
    return !backend->operations->is_lost || !backend->operations->is_lost(backend);
}

cl_int device_allocate(cl_context context, cl_device_id device, enum memory_kind kind, uint64_t size,
                       uint64_t *address)
{
    struct device *backend = device->root->backend;
    enum device_status status = backend->operations->allocate(backend, kind, size, address);
    if (status == DEVICE_NO_MEMORY) {
        object_await_deferred();
        status = backend->operations->allocate(backend, kind, size, address);
    }
    if (status == DEVICE_OK)
        return CL_SUCCESS;

    char message[256];
    snprintf(message, sizeof message, "%s cannot allocate %" PRIu64 " bytes", backend->capabilities.name,
             size);
    return report_device_status(context, status, message);
}

void device_free(cl_device_id device, enum memory_kind kind, uint64_t size, uint64_t address)
{
    struct device *backend = device->root->backend;
    backend->operations->free(backend, kind, size, address);
}

/* ---- Running one step ---- */

struct lone_work {
    struct work work;
    enum device_status status;
    char message[256];
    atomic_bool is_done;
    sem_t done;
};

static void finish_lone_work(struct work *work, enum device_status status, const char *message)
{
    struct lone_work *lone = CONTAINER_OF(work, struct lone_work, work);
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
    *stream = atomic_load(&device->service_stream);
    if (*stream || !backend->capabilities.has_streams)
        return DEVICE_OK;

    struct device_stream *created = NULL;
    enum device_status status = backend->operations->create_stream(backend, &created);
    if (status != DEVICE_OK)
        return status;
    if (atomic_compare_exchange_strong(&device->service_stream, stream, created))
        *stream = created;
    else
        backend->operations->destroy_stream(backend, created);
    return DEVICE_OK;
}

cl_int device_run(cl_context context, cl_device_id device, struct work *work)
{
    struct device_stream *stream = NULL;
    TRY(report_device_status(context, find_service_stream(device->root, &stream), "cannot create a stream"));

    struct lone_work lone = {.work = *work};
    lone.work.stream = stream;
    lone.work.awaited = lone.work.observed = true;

    lone.work.finish = finish_lone_work;
    sem_init(&lone.done, 0, 0);

    struct device *backend = device->backend;
    backend->operations->submit(backend, &lone.work);
    if (!lone_work_is_done(&lone))
        backend->operations->help(backend, stream, lone_work_is_done, &lone);
    while (sem_wait(&lone.done))
        continue;
    sem_destroy(&lone.done);
    work->started = lone.work.started;
    work->ended = lone.work.ended;
    return report_device_status(context, lone.status, lone.message);
}

/* ---- Sub-devices ---- */

static void destroy_part(struct object *object)
{
    cl_device_id part = (cl_device_id)object;
    part->backend->operations->destroy_part(part->backend);
    object_drop(part->parent);
    free(part);
}

cl_int device_create_part(cl_device_id parent, uint32_t first, uint32_t count,
                          const cl_device_partition_property *partition, size_t partition_length,
                          cl_device_id *part)
{
    cl_device_id device = calloc(1, sizeof *device + partition_length * sizeof *partition);
    if (!device)
        return refuse_no_memory(NULL);

    struct device *whole = parent->backend;
    enum device_status status = whole->operations->create_part(whole, first, count, &device->backend);
    if (status != DEVICE_OK) {
        free(device);
        return report_device_status(NULL, status, "cannot create the sub-device");
    }

    object_init(&device->object, OBJECT_DEVICE, destroy_part);
    device->type = parent->type;
    device->parent = object_hold(parent);
    device->root = parent->root;
    device->domain = parent->domain;
    device->partition = memcpy(device + 1, partition, partition_length * sizeof *partition);
    device->partition_length = partition_length;
    *part = device;
    return CL_SUCCESS;
}
