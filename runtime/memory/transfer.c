/* Builds copies, fills and migrations. */
#include "runtime/memory/transfer.h"

#include "runtime/command/queue.h"
#include "runtime/core/error.h"

#include <string.h>

/* Only unified shared memory of the device kind lies outside the host's memory node. */
static uint32_t memory_node_of_pointer(cl_context context, const void *pointer)
{
    struct allocation found;
    bool is_on_device =
        allocations_find(context, pointer, &found) && found.kind == MEMORY_DEVICE && found.allocator;
    return is_on_device ? found.allocator->memory_node : HOST_MEMORY_NODE;
}

/* Describes one end of a copy or fill to the device, and declares the access if it is in a memory object. */
static cl_int resolve(struct operation *operation, struct memory_ref ref, struct extent extent,
                      bool is_target, struct memory_region *region)
{
    if (!ref.memory) {
        uint32_t memory_node = memory_node_of_pointer(operation->context, ref.pointer);
        if (memory_node != HOST_MEMORY_NODE && memory_node != operation->device->memory_node)
            return refuse(operation->context, CL_INVALID_VALUE, "%p is in the memory of another device",
                          ref.pointer);
        struct device_memory memory = device_memory_at(ref.pointer);
        if (memory_node != HOST_MEMORY_NODE)
            memory.host = NULL;
        *region = memory_ref_region(ref, extent, memory, ref.offset);
        return CL_SUCCESS;
    }

    if (is_target && ref.memory->flags & CL_MEM_IMMUTABLE_EXT)
        return refuse(operation->context, CL_INVALID_OPERATION, "the destination is immutable");

    /* A target with gaps keeps the bytes in them, so those must be fetched too. */
    size_t span = memory_ref_span(ref, extent);
    bool has_gaps = span != extent.bytes * extent.rows * extent.slices;
    enum access_mode mode = !is_target ? ACCESS_READ : has_gaps ? ACCESS_WRITE : ACCESS_REPLACE;
    struct memory_region start;
    TRY(operation_use(operation, ref.memory, ref.offset, span, mode, &start));
    *region = memory_ref_region(ref, extent, start.memory, start.offset);
    return CL_SUCCESS;
}

static cl_int describe_copy(struct operation *operation, struct memory_ref to, struct memory_ref from,
                            struct extent extent)
{
    struct copy_op *copy = &operation->op.copy;
    operation->op.kind = OP_COPY;
    *copy = (struct copy_op){.size = {extent.bytes, extent.rows, extent.slices}};
    TRY(resolve(operation, from, extent, false, &copy->from));
    TRY(resolve(operation, to, extent, true, &copy->to));

    /* Applications read a CL_MEM_USE_HOST_PTR buffer into its own host pointer to bring that up to date. If
     * the device uses those bytes in place, there is nothing to copy. */
    if (region_address(&copy->from) == region_address(&copy->to) &&
        region_host(&copy->from) == region_host(&copy->to) && copy->from.row_pitch == copy->to.row_pitch &&
        copy->from.slice_pitch == copy->to.slice_pitch)
        operation->op.kind = OP_NOTHING;
    return CL_SUCCESS;
}

cl_int transfer_copy(cl_command_queue queue, struct memory_ref to, struct memory_ref from,
                     struct extent extent, struct operation **operation)
{
    struct operation *copy = NULL;
    if (!extent.bytes)
        return operation_create(queue, 0, 0, operation);
    TRY(operation_create(queue, 2, 0, &copy));
    return operation_deliver(copy, describe_copy(copy, to, from, extent), operation);
}

cl_int transfer_fill(cl_command_queue queue, struct memory_ref to, struct extent extent, const void *pattern,
                     size_t pattern_size, struct operation **operation)
{
    struct operation *fill = NULL;
    if (!extent.bytes)
        return operation_create(queue, 0, 0, operation);
    TRY(operation_create(queue, 1, 0, &fill));
    fill->op.kind = OP_FILL;
    fill->op.fill =
        (struct fill_op){.size = {extent.bytes, extent.rows, extent.slices}, .pattern_size = pattern_size};
    WEFT_ASSERT(is_power_of_two(pattern_size) && pattern_size <= sizeof fill->op.fill.pattern);
    memcpy(fill->op.fill.pattern, pattern, pattern_size);
    return operation_deliver(fill, resolve(fill, to, extent, true, &fill->op.fill.to), operation);
}

cl_int transfer_migrate(cl_command_queue queue, const cl_mem *objects, cl_uint count,
                        cl_mem_migration_flags flags, struct operation **operation)
{
    struct operation *migration = NULL;
    TRY(operation_create(queue, count, 0, &migration));
    migration->on_host = flags & CL_MIGRATE_MEM_OBJECT_HOST;

    cl_int status = CL_SUCCESS;
    for (cl_uint i = 0; i < count && status == CL_SUCCESS; i++) {
        struct memory_region start;
        bool discards =
            flags & CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED && !(objects[i]->flags & CL_MEM_IMMUTABLE_EXT);
        status = operation_use(migration, objects[i], 0, objects[i]->size,
                               discards ? ACCESS_REPLACE : ACCESS_READ, &start);
    }
    return operation_deliver(migration, status, operation);
}

cl_int transfer_migrate_pointer(cl_command_queue queue, const void *pointer, size_t size, bool to_host,
                                struct operation **chain)
{
    struct allocation found;
    if (!device_capabilities(queue->device)->migrates_memory ||
        !allocations_find(queue->context, pointer, &found) || found.kind != MEMORY_SHARED)
        return CL_SUCCESS;

    struct operation *migration = NULL;
    TRY(operation_create(queue, 0, 0, &migration));
    migration->op.kind = OP_MIGRATE;
    migration->op.migrate = size ? (struct migrate_op){(uintptr_t)pointer, size, to_host}
                                 : (struct migrate_op){found.address, found.size, to_host};
    migration->next = *chain;
    *chain = migration;
    return CL_SUCCESS;
}
