/* Memory objects. Each is a range of a storage (storage.h). Buffers, images and pipes differ only in how they
 * interpret its bytes. */
#pragma once

#include "runtime/core/context.h"

/* An image or a pipe is a larger structure that starts with this one. */
struct _cl_mem {
    struct object object;
    cl_context context;
    cl_mem_object_type type;
    cl_mem_flags flags;
    size_t size;
    void *host_pointer;      /* as CL_MEM_HOST_PTR gives it */
    cl_mem parent;           /* as CL_MEM_ASSOCIATED_MEMOBJECT gives it; referenced */
    struct storage *storage; /* shared with the parent */
    size_t origin;           /* the offset of its first byte in the storage */
    cl_mem_properties *properties;
    size_t property_count; /* including the final 0 */
    bool has_device_address;
    struct gl_object *gl_object; /* the object of OpenGL's that it mirrors, or NULL */
    struct list mappings;        /* guarded by the storage's lock */
    destructor_stack destructors;
};

static inline bool memory_is_read_only(cl_mem memory)
{
    return memory->flags & (CL_MEM_READ_ONLY | CL_MEM_IMMUTABLE_EXT);
}

struct memory_request {
    size_t structure_size; /* of the image or pipe structure, which starts zeroed; 0 for a buffer */
    cl_mem_object_type type;
    cl_mem_flags flags; /* including those inherited from the parent */
    size_t size;
    void *host_pointer; /* used or copied as the flags say; NULL leaves the bytes undefined */
    cl_mem parent;      /* the object whose bytes it shares from `offset` on, or NULL */
    size_t offset;
    const cl_mem_properties *properties; /* already validated, or NULL */
    size_t property_count;               /* including the final 0 */
    bool has_device_address;             /* kernels may reach it by address, on any device */
    uint64_t importing_nodes; /* if not 0, one of these memory nodes imports the bytes from `descriptor` */
    int descriptor;
};

/* The request has been validated. */
cl_int memory_create(cl_context context, const struct memory_request *request, cl_mem *memory);

/* One end of a copy or a fill: rows in a memory object, or at a pointer if `memory` is NULL. */
struct memory_ref {
    cl_mem memory;
    const void *pointer; /* host, SVM or unified shared memory */
    size_t offset;       /* of the first byte */
    size_t row_pitch, slice_pitch;
};

static inline struct memory_ref memory_ref_in(cl_mem memory, size_t offset)
{
    return (struct memory_ref){.memory = memory, .offset = offset};
}

static inline struct memory_ref memory_ref_at(const void *pointer)
{
    return (struct memory_ref){.pointer = pointer};
}

/* The size of a copy or a fill. Only `bytes`, the length of a row, may be 0. */
struct extent {
    size_t bytes, rows, slices;
};

static inline struct extent extent_linear(size_t bytes)
{
    return (struct extent){bytes, 1, 1};
}

/* Returns the distance from the first byte of a region to just past its last, gaps included. */
static inline size_t memory_ref_span(struct memory_ref ref, struct extent extent)
{
    return (extent.slices - 1) * ref.slice_pitch + (extent.rows - 1) * ref.row_pitch + extent.bytes;
}

/* Gives a region the pitches of `ref`. A pitch that the extent does not use becomes the tight one, so that
 * back ends can join rows and slices. */
static inline struct memory_region memory_ref_region(struct memory_ref ref, struct extent extent,
                                                     struct device_memory memory, uint64_t offset)
{
    size_t row_pitch = extent.rows > 1 ? ref.row_pitch : extent.bytes;
    size_t slice_pitch = extent.slices > 1 ? ref.slice_pitch : row_pitch * extent.rows;
    return (struct memory_region){memory, offset, row_pitch, slice_pitch};
}

/* Copies the first bytes of a new memory object from a host pointer, and waits for the copy. */
cl_int memory_initialize(struct memory_ref to, struct memory_ref from, struct extent extent);

/* Gives the address at which kernels on `device` find the object, allocating its bytes there on first use.
 * The address never changes. */
cl_int memory_address(cl_mem memory, cl_device_id device, uint64_t *address);

/* Whether two memory objects share a byte, through a common storage or through their host pointers. */
bool memory_overlaps(cl_mem first, cl_mem second);

/* Whether two regions, each in a memory object, share a byte. */
bool memory_refs_overlap(struct memory_ref first, struct extent first_extent, struct memory_ref second,
                         struct extent second_extent);
