/* Keeps the allocations of a context in a search tree, ordered by address space and address. */
#include "runtime/memory/allocations.h"

#include "runtime/core/error.h"
#include "runtime/memory/memory.h"

#include <search.h>
#include <stdlib.h>

/* Ranges that overlap compare equal, so a key of one byte finds the allocation that holds it. */
static int compare_ranges(const void *left, const void *right)
{
    const struct allocation *first = left, *second = right;
    if (first->address_space != second->address_space)
        return first->address_space < second->address_space ? -1 : 1;
    if (first->address + first->size <= second->address)
        return -1;
    return second->address + second->size <= first->address ? 1 : 0;
}

/* The addresses of a device without SVM may coincide with host pointers, or with another device's addresses.
 */
static uint32_t address_space_of(cl_device_id device)
{
    return device_capabilities(device)->svm ? HOST_MEMORY_NODE : device->memory_node;
}

static void free_allocation(void *argument)
{
    struct allocation *allocation = argument;
    if (allocation->allocator)
        device_free(allocation->allocator, allocation->kind, allocation->allocated_size, allocation->memory);
    bytes_free(&allocation->mappings);
    free(allocation);
}

/* An allocation that overlaps an existing entry adds none. That happens when devices share a copy of a
 * buffer, or when a buffer uses SVM as its host pointer. */
static cl_int insert(cl_context context, const struct allocation *allocation)
{
    struct allocation *entry = malloc(sizeof *entry);
    if (!entry)
        return refuse_no_memory(context);
    *entry = *allocation;

    struct allocation_table *table = &context->allocations;
    mutex_lock(&table->lock);
    struct allocation **node = (struct allocation **)tsearch(entry, &table->tree, compare_ranges);
    bool is_new = node && *node == entry;
    if (is_new)
        table->count++;
    mutex_unlock(&table->lock);

    if (!is_new)
        free(entry);
    return node ? CL_SUCCESS : refuse_no_memory(context);
}

/* Removes and frees the allocation that starts at `address`, provided that it belongs to `buffer`, which is
 * NULL for SVM and unified shared memory. Returns whether there was one. */
static bool erase(cl_context context, uint32_t address_space, uint64_t address, cl_mem buffer)
{
    struct allocation_table *table = &context->allocations;
    struct allocation key = {.address_space = address_space, .address = address, .size = 1};

    mutex_lock(&table->lock);
    struct allocation **node = (struct allocation **)tfind(&key, &table->tree, compare_ranges);
    struct allocation *entry =
        node && (*node)->address == address && (*node)->buffer == buffer ? *node : NULL;
    if (entry) {
        tdelete(&key, &table->tree, compare_ranges);
        table->count--;
    }
    mutex_unlock(&table->lock);

    if (entry)
        free_allocation(entry);
    return entry;
}

cl_int allocations_allocate(cl_context context, struct allocation request, uint64_t alignment, void **pointer)
{
    alignment = MAX(alignment, MEMORY_ALIGNMENT);
    request.allocator =
        request.kind == MEMORY_DEVICE ? request.unified_device->root : context_allocator(context);
    if (!request.allocator)
        return refuse(context, CL_INVALID_OPERATION,
                      "the devices of the context have no memory that all can address");
    request.allocated_size = request.size + alignment - MEMORY_ALIGNMENT;
    TRY(device_allocate(context, request.allocator, request.kind, request.allocated_size, &request.memory));
    WEFT_ASSERT(request.kind == MEMORY_DEVICE ||
                request.memory.host == host_pointer_at(request.memory.address));
    request.address = round_up(request.memory.address, alignment);

    cl_int status = insert(context, &request);
    if (status == CL_SUCCESS)
        *pointer = host_pointer_at(request.address);
    else
        device_free(request.allocator, request.kind, request.allocated_size, request.memory);
    return status;
}

bool allocations_free(cl_context context, const void *pointer)
{
    return erase(context, HOST_MEMORY_NODE, (uintptr_t)pointer, NULL);
}

cl_int allocations_add_buffer(cl_mem buffer, cl_device_id device, uint64_t address)
{
    return insert(buffer->context, &(struct allocation){.address_space = address_space_of(device),
                                                        .address = address,
                                                        .size = buffer->size,
                                                        .buffer = buffer});
}

void allocations_forget_buffer(cl_mem buffer, cl_device_id device, uint64_t address)
{
    erase(buffer->context, address_space_of(device), address, buffer);
}

static bool find(cl_context context, uint32_t address_space, uint64_t address, struct allocation *found)
{
    struct allocation_table *table = &context->allocations;
    if (!table->count)
        return false;

    struct allocation key = {.address_space = address_space, .address = address, .size = 1};
    mutex_lock(&table->lock);
    struct allocation **node = (struct allocation **)tfind(&key, &table->tree, compare_ranges);
    if (node)
        *found = **node;
    mutex_unlock(&table->lock);
    return node;
}

bool allocations_find(cl_context context, const void *pointer, struct allocation *found)
{
    return find(context, HOST_MEMORY_NODE, (uintptr_t)pointer, found);
}

bool allocations_find_address(cl_context context, cl_device_id device, uint64_t address,
                              struct allocation *found)
{
    return find(context, address_space_of(device), address, found);
}

bool allocations_range_overruns(cl_context context, const void *pointer, size_t size)
{
    struct allocation found;
    return allocations_find(context, pointer, &found) && !found.buffer &&
           size > found.address + found.size - (uintptr_t)pointer;
}

struct mapped_range {
    const void *pointer;
    size_t size;
};

/* Sets the size of the mapping at `pointer`, where 0 stands for none, and returns its previous size. */
static size_t replace_mapping(struct allocation *allocation, const void *pointer, size_t size)
{
    struct mapped_range *ranges = (struct mapped_range *)allocation->mappings.data;
    size_t count = allocation->mappings.size / sizeof *ranges, index = 0, previous = 0;
    while (index < count && ranges[index].pointer != pointer)
        index++;
    if (index < count) {
        previous = ranges[index].size;
        ranges[index] = ranges[count - 1];
        allocation->mappings.size -= sizeof *ranges;
    }
    if (size)
        bytes_append(&allocation->mappings, &(struct mapped_range){pointer, size}, sizeof *ranges);
    return previous;
}

static size_t note_mapping(cl_context context, const void *pointer, size_t size)
{
    struct allocation_table *table = &context->allocations;
    struct allocation key = {.address_space = HOST_MEMORY_NODE, .address = (uintptr_t)pointer, .size = 1};
    mutex_lock(&table->lock);
    struct allocation **node = (struct allocation **)tfind(&key, &table->tree, compare_ranges);
    size_t previous = node ? replace_mapping(*node, pointer, size) : 0;
    mutex_unlock(&table->lock);
    return previous;
}

void allocations_note_map(cl_context context, const void *pointer, size_t size)
{
    note_mapping(context, pointer, size);
}

size_t allocations_note_unmap(cl_context context, const void *pointer)
{
    return note_mapping(context, pointer, 0);
}

void allocations_destroy(struct allocation_table *table)
{
    tdestroy(table->tree, free_allocation);
    mutex_destroy(&table->lock);
}
