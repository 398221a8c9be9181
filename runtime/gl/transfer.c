/* Copies between OpenGL's objects and their memory objects: the copy on the GPU that has registered them, or
 * else the host's. */
#include "runtime/gl/transfer.h"

#include "runtime/command/queue.h"
#include "runtime/core/error.h"
#include "runtime/gl/host_copy.h"
#include "runtime/memory/storage.h"

/* No command buffer records a transfer, so this payload may point into itself. */
struct transfer {
    enum gl_direction direction;
    struct gl_share *share;
    struct device *gpu; /* It has registered all of the objects. NULL if they pass through the host. */
    bool has_run;
    cl_mem failed; /* The object that could not be copied, or NULL. */
    uint32_t gl_error;
    cl_uint count;
    struct gl_registration **registrations; /* Those of the items, stored behind them. */
    struct {
        cl_mem memory;
        struct memory_region start;
    } items[];
};

/* An object that no command has ever written, such as a frame of input, need not be copied back. */
static bool needs_copy(const struct transfer *transfer, cl_mem memory)
{
    return transfer->direction == GL_ACQUIRE || (memory->storage->has_writer && !memory->gl_object->is_stale);
}

static void find_changed_object(const struct gl_functions *gl, void *argument)
{
    struct transfer *transfer = argument;
    for (cl_uint i = 0; i < transfer->count && !transfer->failed; i++) {
        cl_mem memory = transfer->items[i].memory;
        if (needs_copy(transfer, memory) && !gl_object_is_unchanged(gl, memory->gl_object))
            transfer->failed = memory;
    }
}

static void copy_through_host(const struct gl_functions *gl, struct transfer *transfer)
{
    for (cl_uint i = 0; i < transfer->count && !transfer->failed; i++) {
        cl_mem memory = transfer->items[i].memory;
        if (needs_copy(transfer, memory))
            gl_copy_through_host(gl, transfer->direction, memory, region_host(&transfer->items[i].start));
        transfer->gl_error = gl->GetError();
        if (transfer->gl_error != GL_NO_ERROR)
            transfer->failed = memory;
    }
}

static void map_all(struct transfer *transfer, bool is_mapped)
{
    struct device *gpu = transfer->gpu;
    if (gpu->functions->gl->map(gpu, transfer->registrations, transfer->count, is_mapped) != DEVICE_OK)
        transfer->failed = transfer->items[0].memory;
}

static void copy_on_gpu(struct transfer *transfer)
{
    struct device *gpu = transfer->gpu;
    bool is_release = transfer->direction == GL_RELEASE;
    mutex_lock(&transfer->share->mapping_lock);
    if (!is_release && !transfer->failed)
        map_all(transfer, true);
    for (cl_uint i = 0; i < transfer->count && !transfer->failed; i++) {
        cl_mem memory = transfer->items[i].memory;
        const struct gl_object *object = memory->gl_object;
        uint64_t count = object->buffer ? 1 : object->height;
        struct gl_rows rows = {region_address(&transfer->items[i].start), memory->size / count, count};
        if (needs_copy(transfer, memory) &&
            gpu->functions->gl->copy(gpu, object->registration, rows, is_release) != DEVICE_OK)
            transfer->failed = memory;
    }
    if (is_release)
        map_all(transfer, false);
    mutex_unlock(&transfer->share->mapping_lock);
}

/* OpenGL must not use an object that a GPU has mapped, so that one is not checked at its release. */
static bool needs_check(const struct transfer *transfer)
{
    return transfer->direction == GL_ACQUIRE || !transfer->gpu;
}

static void copy_in_own_context(const struct gl_functions *gl, void *argument)
{
    struct transfer *transfer = argument;
    if (needs_check(transfer))
        find_changed_object(gl, transfer);
    if (transfer->gpu)
        copy_on_gpu(transfer);
    else
        copy_through_host(gl, transfer);
    if (transfer->direction == GL_RELEASE)
        gl->Finish();
}

/* The check binds objects, so it must not run in the application's context. */
static bool copy_in_callers_context(struct transfer *transfer)
{
    if (needs_check(transfer) && !gl_share_run(transfer->share, find_changed_object, transfer))
        return false;
    copy_on_gpu(transfer);
    return true;
}

static void run_transfer(void *argument)
{
    struct transfer *transfer = argument;
    transfer->has_run = helper_thread_is_caller(GL_THREAD)
                            ? gl_share_run_here(transfer->share, copy_in_own_context, transfer)
                            : copy_in_callers_context(transfer);
}

/* A failure also skips the later operations of the command. */
static void note_acquisition(const struct operation *operation, bool has_failed)
{
    for (; operation; operation = has_failed ? operation->next : NULL) {
        const struct transfer *transfer = operation->payload;
        for (cl_uint i = 0; i < transfer->count; i++)
            transfer->items[i].memory->gl_object->is_stale = has_failed;
    }
}

static cl_int complete_transfer(struct operation *operation, cl_int status)
{
    const struct transfer *transfer = operation->payload;
    if (transfer->direction == GL_ACQUIRE)
        note_acquisition(operation, !transfer->has_run || transfer->failed);
    report_entry_point = NULL;
    if (!transfer->has_run)
        return gl_refuse_lost_context(operation->context);
    if (transfer->gl_error == GL_OUT_OF_MEMORY)
        return refuse(operation->context, CL_OUT_OF_RESOURCES, "OpenGL is out of memory");
    if (transfer->failed)
        return refuse(
            operation->context, CL_INVALID_GL_OBJECT,
            "OpenGL's object %u, or one after it in the list, is mapped, or has been deleted or resized",
            transfer->failed->gl_object->name);
    for (cl_uint i = 0; i < transfer->count && transfer->direction == GL_ACQUIRE; i++) {
        cl_mem memory = transfer->items[i].memory;
        TRY(storage_mark_written(memory->storage, operation_memory_node(operation), 0, memory->size));
    }
    return status;
}

/* An acquisition does not declare its write, so that it does not count as the storage's writer. It records
 * the write when it completes. */
static cl_int add_object(struct operation *operation, cl_mem memory)
{
    struct transfer *transfer = operation->payload;
    transfer->items[transfer->count].memory = memory;
    transfer->registrations[transfer->count] = memory->gl_object->registration;
    return operation_use(operation, memory, 0, memory->size,
                         transfer->direction == GL_RELEASE ? ACCESS_READ : ACCESS_NONE,
                         &transfer->items[transfer->count++].start);
}

/* Prepends an operation for those objects that `device` has registered, or for those that none has. */
static cl_int prepend_transfer(cl_command_queue queue, enum gl_direction direction, cl_device_id device,
                               const cl_mem *objects, cl_uint count, struct operation **chain)
{
    static const struct operation_hooks hooks = {.complete = complete_transfer};
    struct operation *created = NULL;
    struct transfer *transfer = NULL;
    size_t item_size = sizeof *transfer->items + sizeof(struct gl_registration *);
    TRY(operation_create(queue, count, sizeof *transfer + count * item_size, &created));
    transfer = created->payload;
    *transfer = (struct transfer){.direction = direction,
                                  .share = queue->context->gl_share,
                                  .gpu = device ? device->backend : NULL,
                                  .registrations = (struct gl_registration **)&transfer->items[count]};
    created->hooks = &hooks;
    created->on_host = true;
    created->host_thread = GL_THREAD;
    created->may_run_on_caller = device && gl_caller_shares(transfer->share);
    created->uses_device_memory = device;
    created->device = device ? device : queue->device;
    created->op.kind = OP_CALL;
    created->op.call = (struct call_op){run_transfer, transfer};
    created->next = *chain;
    *chain = created;
    for (cl_uint i = 0; i < count; i++)
        if (objects[i]->gl_object->device == device)
            TRY(add_object(created, objects[i]));
    return CL_SUCCESS;
}

/* An OpenGL context runs on one GPU, so at most one device has registered objects. */
cl_int gl_transfer(cl_command_queue queue, enum gl_direction direction, const cl_mem *objects, cl_uint count,
                   struct operation **operation)
{
    cl_device_id device = NULL;
    bool needs_host = false;
    for (cl_uint i = 0; i < count; i++) {
        needs_host |= !objects[i]->gl_object->device;
        device = device ? device : objects[i]->gl_object->device;
    }
    struct operation *chain = NULL;
    cl_int status = prepend_transfer(queue, direction, device, objects, count, &chain);
    if (status == CL_SUCCESS && device && needs_host)
        status = prepend_transfer(queue, direction, NULL, objects, count, &chain);
    return operation_deliver(chain, status, operation);
}
