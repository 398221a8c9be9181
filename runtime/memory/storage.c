/* Allocates the copies of a storage and keeps them coherent. */
#include "runtime/memory/storage.h"

#include "base/assert.h"
#include "base/os.h"
#include "runtime/command/trace_op.h"
#include "runtime/core/error.h"

/* A host's copy is pinned if it is this small, or if its first use covers this fraction of it. */
enum { ALWAYS_PINNED_SIZE = 1 << 20, PINNED_FRACTION = 8 };

static bool all_devices_can_access(cl_context context, cl_device_id allocator)
{
    for (cl_uint i = 0; i < context->device_count; i++)
        if (!device_can_access_host_memory_of(context->devices[i], allocator))
            return false;
    return true;
}

/* Makes the application's memory the first copy, and returns the memory node that it is in. Devices use SVM
 * and unified shared memory in place if all of them can. */
static uint32_t adopt_pointer(struct storage *storage, void *pointer)
{
    uint32_t memory_node = HOST_MEMORY_NODE;
    struct allocation allocation;
    if (allocations_find(storage->context, pointer, &allocation) && !allocation.buffer) {
        if (allocation.kind == MEMORY_DEVICE)
            memory_node = allocation.allocator->memory_node;
        else if (all_devices_can_access(storage->context, allocation.allocator))
            storage->is_single = true;
    }

    struct storage_copy *copy = &storage->copies[memory_node];
    copy->memory = device_memory_at(pointer);
    if (memory_node != HOST_MEMORY_NODE)
        copy->memory.host = NULL;
    atomic_init(&copy->exists, true);
    return memory_node;
}

/* Returns the context's only device with memory of its own, if that one is integrated, or else NULL. Every
 * device of the context can then use that device's MEMORY_HOST in place. */
static cl_device_id integrated_device(cl_context context)
{
    uint64_t others = context->memory_nodes & ~memory_node_bit(HOST_MEMORY_NODE);
    if (!is_power_of_two(others))
        return NULL;
    cl_device_id owner = platform_get()->memory_node_owners[__builtin_ctzll(others)];
    return device_capabilities(owner)->is_integrated ? owner : NULL;
}

void storage_init(struct storage *storage, cl_context context, size_t size, void *pointer)
{
    cl_device_id integrated = pointer ? NULL : integrated_device(context);
    *storage = (struct storage){
        .context = context,
        .size = size,
        .integrated = integrated,
        .is_single = integrated || context->memory_nodes == memory_node_bit(HOST_MEMORY_NODE),
        .lock = MUTEX_INITIALIZER(LOCK_STORAGE),
        .write_mappings = LIST_INITIALIZER(storage->write_mappings),
        .fetch_lock = MUTEX_INITIALIZER(LOCK_STORAGE_FETCH),
    };
    residency_init(&storage->residency, size, pointer ? memory_node_bit(adopt_pointer(storage, pointer)) : 0);
}

/* Only the GPU that has the memory can import it. The other devices get copies, as of any storage. */
cl_int storage_import(struct storage *storage, int descriptor, uint64_t memory_nodes)
{
    WEFT_ASSERT(!storage->is_single);
    for (uint64_t left = memory_nodes; left; left &= left - 1) {
        uint32_t memory_node = __builtin_ctzll(left);
        cl_device_id device = platform_get()->memory_node_owners[memory_node];
        struct device_memory memory;
        if (device->backend->functions->import_memory(device->backend, descriptor, storage->size, &memory) !=
            DEVICE_OK)
            continue;
        storage->copies[memory_node] =
            (struct storage_copy){true, device, .is_imported = true, .memory = memory};
        storage->importer = device;
        storage->acquiring_nodes = memory_nodes;
        residency_init(&storage->residency, storage->size, memory_node_bit(memory_node));
        return CL_SUCCESS;
    }
    return refuse(storage->context, CL_INVALID_PROPERTY,
                  "file descriptor %d cannot be imported as %zu bytes of the GPU's memory", descriptor,
                  storage->size);
}

/* A device with memory of its own allocates the host's copy as MEMORY_HOST. */
static enum memory_kind kind_in(uint32_t memory_node, cl_device_id allocator)
{
    return memory_node == allocator->memory_node ? MEMORY_DEVICE : MEMORY_HOST;
}

static void free_copy(const struct storage *storage, uint32_t memory_node, const struct storage_copy *copy)
{
    if (copy->is_imported)
        copy->allocator->backend->functions->free_imported_memory(copy->allocator->backend, storage->size,
                                                                  copy->memory);
    else if (copy->allocator)
        device_free(copy->allocator, kind_in(memory_node, copy->allocator), storage->size, copy->memory);
    else if (copy->is_pageable)
        os_unmap(copy->memory.host, storage->size);
}

void storage_destroy(struct storage *storage)
{
    for (uint32_t memory_node = 0; memory_node < storage_copy_count(storage->context); memory_node++)
        free_copy(storage, memory_node, &storage->copies[memory_node]);
    residency_free(&storage->residency);
    mutex_destroy(&storage->lock);
    mutex_destroy(&storage->fetch_lock);
}

bool storage_find_memory(const struct storage *storage, uint32_t memory_node, cl_device_id user,
                         struct device_memory *memory)
{
    WEFT_ASSERT(memory_node == HOST_MEMORY_NODE || memory_node == user->memory_node);
    const struct storage_copy *copy = &storage->copies[storage->is_single ? HOST_MEMORY_NODE : memory_node];
    if (!atomic_load_explicit(&copy->exists, memory_order_acquire))
        return false;

    /* The address and the handle that one device gave the host's copy may mean nothing to another. */
    bool is_foreign = copy->allocator && copy->allocator != user->root &&
                      (device_capabilities(user)->uses_host_memory ||
                       !device_can_access_host_memory_of(user, copy->allocator));
    *memory = is_foreign ? device_memory_at(copy->memory.host) : copy->memory;
    return true;
}

/* Allocates the host's copy for a device with memory of its own. MEMORY_HOST is copied fastest, but all of it
 * takes up physical memory at once, and the system limits it. Ordinary pages cost nothing until they are
 * touched. */
static cl_int allocate_host_copy(const struct storage *storage, size_t used_size, struct storage_copy *copy)
{
    bool is_worth_pinning = storage->is_for_host || storage->size <= ALWAYS_PINNED_SIZE ||
                            used_size >= storage->size / PINNED_FRACTION;
    if (is_worth_pinning &&
        device_try_allocate(copy->allocator, MEMORY_HOST, storage->size, &copy->memory) == DEVICE_OK)
        return CL_SUCCESS;

    void *pages = os_map(storage->size);
    if (!pages)
        return refuse(storage->context, CL_MEM_OBJECT_ALLOCATION_FAILURE,
                      "the host cannot allocate %zu bytes", storage->size);
    *copy = (struct storage_copy){.is_pageable = true, .memory = device_memory_at(pages)};
    return CL_SUCCESS;
}

/* Threads may race to allocate a copy, since `lock` cannot be held meanwhile. The first one's is kept. */
static cl_int allocate_copy(struct storage *storage, uint32_t memory_node, cl_device_id allocator,
                            size_t used_size)
{
    WEFT_ASSERT(!storage->is_single || memory_node == HOST_MEMORY_NODE);
    struct storage_copy made = {.allocator = allocator};
    enum memory_kind kind = kind_in(memory_node, allocator);
    TRY(kind == MEMORY_HOST && !storage->integrated
            ? allocate_host_copy(storage, used_size, &made)
            : device_allocate(storage->context, allocator, kind, storage->size, &made.memory));
    WEFT_ASSERT(memory_node != HOST_MEMORY_NODE || made.memory.host);

    struct storage_copy *copy = &storage->copies[memory_node];
    mutex_lock(&storage->lock);
    bool is_first = !copy->exists;
    if (is_first) {
        copy->allocator = made.allocator;
        copy->is_pageable = made.is_pageable;
        copy->memory = made.memory;
        atomic_store_explicit(&copy->exists, true, memory_order_release);
    }
    mutex_unlock(&storage->lock);

    if (!is_first)
        free_copy(storage, memory_node, &made);
    return CL_SUCCESS;
}

cl_int storage_memory(struct storage *storage, uint32_t memory_node, cl_device_id user, size_t used_size,
                      struct device_memory *memory)
{
    while (!storage_find_memory(storage, memory_node, user, memory))
        TRY(storage->integrated ? allocate_copy(storage, HOST_MEMORY_NODE, storage->integrated, used_size)
                                : allocate_copy(storage, memory_node, user->root, used_size));
    return CL_SUCCESS;
}

static bool find_missing(struct storage *storage, uint32_t memory_node, size_t start, size_t end,
                         struct residency_run *missing)
{
    if (storage->is_single)
        return false;
    mutex_lock(&storage->lock);
    bool found =
        residency_find_missing(&storage->residency, start, end, memory_node_bit(memory_node), missing);
    mutex_unlock(&storage->lock);
    return found;
}

static cl_int change_residency(struct storage *storage, size_t start, size_t end, uint64_t kept,
                               uint32_t added)
{
    mutex_lock(&storage->lock);
    bool changed = residency_change(&storage->residency, start, end, kept, memory_node_bit(added));
    mutex_unlock(&storage->lock);
    return changed ? CL_SUCCESS : refuse_no_memory(storage->context);
}

bool storage_is_current(struct storage *storage, uint32_t memory_node, size_t offset, size_t size)
{
    struct residency_run missing;
    return !find_missing(storage, memory_node, offset, offset + size, &missing);
}

/* Copies a run between the host's memory node and a device's, in either direction. That device does it. */
static cl_int move_run(struct storage *storage, uint32_t to, uint32_t from, struct residency_run run)
{
    WEFT_ASSERT((to == HOST_MEMORY_NODE) != (from == HOST_MEMORY_NODE));
    cl_device_id device = platform_get()->memory_node_owners[to == HOST_MEMORY_NODE ? from : to];
    struct device_memory source, target;
    size_t size = run.end - run.start;
    TRY(storage_memory(storage, from, device, size, &source));
    TRY(storage_memory(storage, to, device, size, &target));

    struct device_op op = {.kind = OP_COPY, .timed = trace_is_on()};
    op.copy = (struct copy_op){
        .from = {source, run.start, size, size},
        .to = {target, run.start, size, size},
        .size = {size, 1, 1},
    };
    TRY(device_run(storage->context, device, &op));
    trace_op(device, NULL, 0, &op);
    return change_residency(storage, run.start, run.end, UINT64_MAX, to);
}

/* Fetches one run. Bytes go from one device to another by way of the host's copy. */
static cl_int fetch_run(struct storage *storage, uint32_t memory_node, struct residency_run run)
{
    WEFT_ASSERT(mutex_is_held(&storage->fetch_lock) && run.memory_nodes);
    if (!(run.memory_nodes & memory_node_bit(HOST_MEMORY_NODE)))
        TRY(move_run(storage, HOST_MEMORY_NODE, __builtin_ctzll(run.memory_nodes), run));
    return memory_node == HOST_MEMORY_NODE ? CL_SUCCESS
                                           : move_run(storage, memory_node, HOST_MEMORY_NODE, run);
}

cl_int storage_fetch(struct storage *storage, uint32_t memory_node, size_t offset, size_t size)
{
    cl_int status = CL_SUCCESS;
    struct residency_run run = {.end = offset};
    mutex_lock(&storage->fetch_lock);
    while (status == CL_SUCCESS && run.end < offset + size &&
           find_missing(storage, memory_node, run.end, offset + size, &run))
        status = fetch_run(storage, memory_node, run);
    mutex_unlock(&storage->fetch_lock);
    return status;
}

cl_int storage_mark_written(struct storage *storage, uint32_t memory_node, size_t offset, size_t size)
{
    return storage->is_single ? CL_SUCCESS : change_residency(storage, offset, offset + size, 0, memory_node);
}
