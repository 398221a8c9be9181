/* Copies regions of memory with the GPU's copy engines. */
#include "devices/cuda/memory/copy.h"

#include "devices/common/region.h"

static bool is_pageable(const struct memory_region *region)
{
    int attribute = CU_POINTER_MEMORY_TYPE;
    unsigned type = 0;
    void *value = &type;
    return region->memory.host &&
           (cu.pointer_attributes(1, &attribute, &value, region_address(region)) || !type);
}

bool copy_reaches_pageable(const struct device_op *op)
{
    if (op->kind == OP_COPY)
        return is_pageable(&op->copy.from) || is_pageable(&op->copy.to);
    return op->kind == OP_FILL && is_pageable(&op->fill.to);
}

/* Whether the driver can step from slice to slice. It measures a slice pitch in whole rows. */
static bool has_plain_slices(const struct memory_region *region, const uint64_t size[3])
{
    return region->slice_pitch % region->row_pitch == 0 && region->slice_pitch / region->row_pitch >= size[1];
}

static struct cu_region describe(const struct memory_region *region, const uint64_t size[3], uint64_t slice,
                                 uint64_t slices)
{
    return (struct cu_region){
        .memory_type = CU_MEMORY_UNIFIED,
        .address = region_address(region) + slice * region->slice_pitch,
        .pitch = region->row_pitch,
        .height = slices > 1 ? region->slice_pitch / region->row_pitch : size[1],
    };
}

static cu_result copy_row_by_row(cu_stream stream, const struct copy_op *copy)
{
    for (uint64_t z = 0; z < copy->size[2]; z++)
        for (uint64_t y = 0; y < copy->size[1]; y++)
            CU_TRY(
                cu.copy(region_address(&copy->to) + z * copy->to.slice_pitch + y * copy->to.row_pitch,
                        region_address(&copy->from) + z * copy->from.slice_pitch + y * copy->from.row_pitch,
                        copy->size[0], stream));
    return CU_SUCCESS;
}

cu_result copy_issue(const struct gpu *gpu, cu_stream stream, const struct copy_op *copy)
{
    struct copy_op joined = region_join(copy);
    const struct memory_region *from = &joined.from, *to = &joined.to;
    const uint64_t *size = joined.size;
    if (!size[0])
        return CU_SUCCESS;
    if (size[1] <= 1 || MAX(from->row_pitch, to->row_pitch) > gpu->max_pitch)
        return copy_row_by_row(stream, &joined);

    uint64_t slices = has_plain_slices(from, size) && has_plain_slices(to, size) ? size[2] : 1;
    for (uint64_t z = 0; z < size[2]; z += slices) {
        struct cu_region_copy region = {
            describe(from, size, z, slices), describe(to, size, z, slices), {size[0], size[1], slices}};
        CU_TRY(cu.copy_region(&region, stream));
    }
    return CU_SUCCESS;
}

/* The driver refuses memory that is not managed. Such memory comes from a GPU that has none, and stays where
 * it is. */
cu_result migrate_issue(const struct gpu *gpu, cu_stream stream, const struct migrate_op *migrate)
{
    cu_result result =
        cu.prefetch(migrate->address, migrate->size, migrate->to_host ? CU_DEVICE_HOST : gpu->handle, stream);
    return result == CU_INVALID_VALUE ? CU_SUCCESS : result;
}
