/* The allocations that an application knows by address: SVM, unified shared memory, and buffers that have a
 * device address. */
#pragma once

#include "base/mutex.h"
#include "runtime/core/platform.h"

struct allocation {
    uint32_t
        address_space; /* HOST_MEMORY_NODE for that of the process, or the node of a device without SVM */
    uint64_t address, size;
    enum memory_kind kind;
    cl_device_id allocator;
    struct device_memory memory;
    uint64_t allocated_size; /* including the padding for alignment */
    cl_mem buffer;           /* the buffer whose device address this is, or NULL; not referenced */

    /* The arguments of a unified shared memory allocation. The type is 0 for SVM. */
    cl_uint unified_type;
    cl_bitfield unified_flags;
    cl_device_id unified_device;

    /* The open mappings of SVM, an array that only allocations.c may read, under the table's lock. */
    struct bytes mappings;
};

struct allocation_table {
    struct mutex lock;
    void *tree;          /* of struct allocation, for tsearch */
    atomic_size_t count; /* read without the lock, so that a search of an empty table takes none */
};

/* Allocates SVM or unified shared memory, as the size, kind and unified members of `request` describe it. The
 * alignment is a power of two, or 0. */
cl_int allocations_allocate(cl_context context, struct allocation request, uint64_t alignment,
                            void **pointer);

/* Frees SVM or unified shared memory. Returns false if no such allocation starts at `pointer`. */
bool allocations_free(cl_context context, const void *pointer);

/* These add and remove the entry by which a launch finds `buffer` from its address on `device`. */
cl_int allocations_add_buffer(cl_mem buffer, cl_device_id device, uint64_t address);
void allocations_forget_buffer(cl_mem buffer, cl_device_id device, uint64_t address);

/* Finds the allocation that holds a pointer in the address space of the process. */
bool allocations_find(cl_context context, const void *pointer, struct allocation *found);

/* Finds the allocation that holds an address that kernels on `device` use. */
bool allocations_find_address(cl_context context, cl_device_id device, uint64_t address,
                              struct allocation *found);

/* Whether a range starts in SVM or unified shared memory, and runs past the end of that allocation. */
bool allocations_range_overruns(cl_context context, const void *pointer, size_t size);

/* An unmap of SVM is given no size, so allocations_note_unmap returns the one that was noted for its pointer,
 * or 0. The size is only a hint, and is dropped if memory runs out. */
void allocations_note_map(cl_context context, const void *pointer, size_t size);
size_t allocations_note_unmap(cl_context context, const void *pointer);

/* Frees all that the application has not freed. */
void allocations_destroy(struct allocation_table *table);
