/* Allocates the copies of a storage and keeps them coherent. */
#include "runtime/memory/storage.h"

#include "runtime/command/trace_op.h"
#include "runtime/core/error.h"

void storage_init(struct storage *storage, cl_context context, size_t size, void *memory)
{
    *storage = (struct storage){
        .context = context,
        .size = size,
        .is_single = context->memory_nodes == memory_node_bit(HOST_MEMORY_NODE),
        .lock = MUTEX_INITIALIZER(LOCK_STORAGE),
        .write_mappings = LIST_INITIALIZER(storage->write_mappings),
        .fetch_lock = MUTEX_INITIALIZER(LOCK_STORAGE_FETCH),
    };

    uint32_t memory_node = HOST_MEMORY_NODE;
    struct allocation allocation;
    if (memory && allocations_find(context, memory, &allocation) && !allocation.buffer) {
        if (allocation.kind == MEMORY_DEVICE)
            memory_node = allocation.allocator->memory_node;
        else
            storage->is_single = true;
    }
    storage->addresses[memory_node] = (uintptr_t)memory;
    residency_init(&storage->residency, size, memory ? memory_node_bit(memory_node) : 0);
}

static cl_device_id allocator_of(const struct storage *storage, uint32_t memory_node)
{
    return memory_node == HOST_MEMORY_NODE ? storage->host_allocator
                                           : platform_get()->memory_node_owners[memory_node];
}

static enum memory_kind kind_in(uint32_t memory_node, cl_device_id allocator)
{
    return memory_node == allocator->memory_node ? MEMORY_DEVICE : MEMORY_HOST;
}

void storage_destroy(struct storage *storage)
{
    for (uint64_t rest = storage->allocated; rest; rest &= rest - 1) {
        uint32_t memory_node = __builtin_ctzll(rest);
        cl_device_id allocator = allocator_of(storage, memory_node);
        device_free(allocator, kind_in(memory_node, allocator), storage->size,
                    storage->addresses[memory_node]);
    }
    residency_free(&storage->residency);
    mutex_destroy(&storage->lock);
    mutex_destroy(&storage->fetch_lock);
}

cl_int storage_address(struct storage *storage, uint32_t memory_node, cl_device_id user, uint64_t *address)
{
    if (storage->is_single)
        memory_node = HOST_MEMORY_NODE;
    *address = atomic_load_explicit(&storage->addresses[memory_node], memory_order_acquire);
    if (*address)
        return CL_SUCCESS;

    cl_device_id allocator =
        memory_node == HOST_MEMORY_NODE ? user->root : allocator_of(storage, memory_node);
    uint64_t allocated = 0;
    TRY(device_allocate(storage->context, allocator, kind_in(memory_node, allocator), storage->size,
                        &allocated));

    mutex_lock(&storage->lock);
    if (!storage->addresses[memory_node]) {
        storage->addresses[memory_node] = allocated;
        storage->allocated |= memory_node_bit(memory_node);
        if (memory_node == HOST_MEMORY_NODE)
            storage->host_allocator = allocator;
    }
    *address = storage->addresses[memory_node];
    mutex_unlock(&storage->lock);

    if (*address != allocated) /* another thread came first */
        device_free(allocator, kind_in(memory_node, allocator), storage->size, allocated);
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

/* One of the two domains is the host. */
static cl_int move_run(struct storage *storage, uint32_t to, uint32_t from, struct residency_run run)
{
    cl_device_id device = allocator_of(storage, to == HOST_MEMORY_NODE ? from : to);
    uint64_t target = 0;
    TRY(storage_address(storage, to, device, &target));

    size_t size = run.end - run.start;
    struct device_op op = {.kind = OP_COPY, .timed = trace_is_on()};
    op.copy = (struct copy_op){
        .from = {storage->addresses[from] + run.start, size, size, from == HOST_MEMORY_NODE},
        .to = {target + run.start, size, size, to == HOST_MEMORY_NODE},
        .size = {size, 1, 1},
    };
    TRY(device_run(storage->context, device, &op));
    trace_op(device, NULL, 0, &op);
    return change_residency(storage, run.start, run.end, UINT64_MAX, to);
}

/* Bytes go from one device to another by way of the host. */
static cl_int fetch_run(struct storage *storage, uint32_t memory_node, struct residency_run run)
{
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
