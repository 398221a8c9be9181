/* Creates and destroys memory objects, and finds where they overlap. */
#include "runtime/memory/memory.h"

#include "runtime/core/error.h"
#include "runtime/gl/object.h"
#include "runtime/memory/mapping.h"
#include "runtime/memory/storage.h"

#include <stdlib.h>
#include <string.h>

static void forget_device_addresses(cl_mem memory)
{
    for (cl_uint i = 0; i < memory->context->device_count; i++) {
        cl_device_id device = memory->context->devices[i];
        struct device_memory copy;
        if (storage_find_memory(memory->storage, device->memory_node, device, &copy))
            allocations_forget_buffer(memory, device, copy.address);
    }
}

static void destroy_memory(struct object *object)
{
    cl_mem memory = (cl_mem)object;
    gl_object_destroy(memory->context, memory->gl_object);
    mapping_free_all(memory);
    if (!memory->parent) {
        if (memory->has_device_address)
            forget_device_addresses(memory);
        storage_destroy(memory->storage);
    }
    destructor_run_all(&memory->destructors, memory);
    object_unref_internal(memory->parent);
    object_unref_internal(memory->context);
    free(memory);
}

static void share_storage(cl_mem memory, cl_mem parent, size_t offset)
{
    WEFT_ASSERT(offset <= parent->size);
    memory->parent = object_ref_internal(parent);
    memory->storage = parent->storage;
    memory->origin = parent->origin + offset;
    memory->has_device_address = parent->has_device_address;
    if (parent->host_pointer)
        memory->host_pointer = (char *)parent->host_pointer + offset;
}

/* A buffer with a device address is allocated on every device at once, so that its addresses can be looked
 * up. */
static cl_int prepare_bytes(cl_mem memory, const struct memory_request *request)
{
    cl_context context = memory->context;
    if (request->importing_nodes)
        TRY(storage_import(memory->storage, request->descriptor, request->importing_nodes));
    memory->has_device_address = request->has_device_address;
    for (cl_uint i = 0; memory->has_device_address && i < context->device_count; i++) {
        uint64_t address = 0;
        TRY(memory_address(memory, context->devices[i], &address));
        TRY(allocations_add_buffer(memory, context->devices[i], address));
    }
    if (request->host_pointer && request->flags & CL_MEM_COPY_HOST_PTR)
        return memory_initialize(memory_ref_in(memory, 0), memory_ref_at(request->host_pointer),
                                 extent_linear(request->size));
    return CL_SUCCESS;
}

cl_int memory_create(cl_context context, const struct memory_request *request, cl_mem *memory)
{
    /* The same allocation holds the storage of an object without a parent, and then the properties. */
    size_t structure_size = round_up(MAX(request->structure_size, sizeof **memory), alignof(struct storage));
    size_t properties_offset = structure_size + (request->parent ? 0 : storage_structure_size(context));
    size_t properties_size = request->property_count * sizeof *request->properties;
    cl_mem created = calloc(1, properties_offset + properties_size);
    if (!created)
        return refuse_no_memory(context);

    object_init(&created->object, OBJECT_MEMORY, destroy_memory);
    created->context = object_ref_internal(context);
    created->type = request->type;
    created->flags = request->flags;
    created->size = request->size;
    list_init(&created->mappings);
    created->property_count = request->property_count;
    if (properties_size)
        created->properties =
            memcpy((char *)created + properties_offset, request->properties, properties_size);

    if (request->parent) {
        share_storage(created, request->parent, request->offset);
    } else {
        created->host_pointer = request->flags & CL_MEM_USE_HOST_PTR ? request->host_pointer : NULL;
        created->storage = (struct storage *)((char *)created + structure_size);
        storage_init(created->storage, context, request->size, created->host_pointer);
        created->storage->is_for_host = request->flags & CL_MEM_ALLOC_HOST_PTR;
    }

    cl_int status = request->parent ? CL_SUCCESS : prepare_bytes(created, request);
    if (status == CL_SUCCESS)
        *memory = created;
    else
        object_release(created);
    return status;
}

/* Chooses the device that receives an object's first bytes. One that uses host memory is best, because every
 * other device can fetch from the host in one copy. */
static cl_device_id initializing_device(cl_context context)
{
    for (cl_uint i = 0; i < context->device_count; i++)
        if (context->devices[i]->memory_node == HOST_MEMORY_NODE)
            return context->devices[i];
    return context->devices[0];
}

cl_int memory_initialize(struct memory_ref to, struct memory_ref from, struct extent extent)
{
    cl_mem memory = to.memory;
    cl_device_id device = initializing_device(memory->context);
    struct device_memory copy;
    TRY(storage_memory(memory->storage, device->memory_node, device, memory->size, &copy));

    struct device_op op = {.kind = OP_COPY};
    op.copy = (struct copy_op){
        .from = memory_ref_region(from, extent, device_memory_at(from.pointer), from.offset),
        .to = memory_ref_region(to, extent, copy, memory->origin + to.offset),
        .size = {extent.bytes, extent.rows, extent.slices},
    };
    TRY(device_run(memory->context, device, &op));
    return storage_mark_written(memory->storage, device->memory_node, memory->origin + to.offset,
                                memory_ref_span(to, extent));
}

cl_int memory_address(cl_mem memory, cl_device_id device, uint64_t *address)
{
    struct device_memory copy;
    TRY(storage_memory(memory->storage, device->memory_node, device, memory->size, &copy));
    *address = copy.address + memory->origin;
    return CL_SUCCESS;
}

static bool ranges_overlap(uintptr_t first, size_t first_size, uintptr_t second, size_t second_size)
{
    return first < second + second_size && second < first + first_size;
}

bool memory_overlaps(cl_mem first, cl_mem second)
{
    if (first->storage == second->storage)
        return ranges_overlap(first->origin, first->size, second->origin, second->size);
    return first->host_pointer && second->host_pointer &&
           ranges_overlap((uintptr_t)first->host_pointer, first->size, (uintptr_t)second->host_pointer,
                          second->size);
}

static size_t row_start(struct memory_ref ref, struct extent extent, size_t row)
{
    return ref.memory->origin + ref.offset + row / extent.rows * ref.slice_pitch +
           row % extent.rows * ref.row_pitch;
}

/* The rows of each region lie at rising offsets, so one merge-like pass over both finds any two that overlap.
 */
bool memory_refs_overlap(struct memory_ref first, struct extent first_extent, struct memory_ref second,
                         struct extent second_extent)
{
    if (first.memory->storage != second.memory->storage ||
        !ranges_overlap(first.memory->origin + first.offset, memory_ref_span(first, first_extent),
                        second.memory->origin + second.offset, memory_ref_span(second, second_extent)))
        return false;

    size_t first_row = 0, second_row = 0;
    while (first_row < first_extent.rows * first_extent.slices &&
           second_row < second_extent.rows * second_extent.slices) {
        size_t first_start = row_start(first, first_extent, first_row);
        size_t second_start = row_start(second, second_extent, second_row);
        if (first_start + first_extent.bytes <= second_start)
            first_row++;
        else if (second_start + second_extent.bytes <= first_start)
            second_row++;
        else
            return true;
    }
    return false;
}
