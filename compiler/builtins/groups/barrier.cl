/* Barriers and fences. */
#include "compiler/builtins/groups/launch.h"

/* A barrier orders memory only within the group, so a wider scope needs a fence as well. */
HELPER void fence_beyond_group(cl_mem_fence_flags flags, memory_order order, memory_scope scope)
{
    if ((flags & ~CLK_LOCAL_MEM_FENCE) && (scope == memory_scope_device || scope == memory_scope_all_devices))
        __weft_fence(order, scope);
}

OVERLOAD void barrier(cl_mem_fence_flags flags UNUSED)
{
    __weft_barrier();
}

OVERLOAD void work_group_barrier(cl_mem_fence_flags flags UNUSED)
{
    __weft_barrier();
}

OVERLOAD void work_group_barrier(cl_mem_fence_flags flags, memory_scope scope)
{
    fence_beyond_group(flags, memory_order_release, scope);
    __weft_barrier();
    fence_beyond_group(flags, memory_order_acquire, scope);
}

OVERLOAD void sub_group_barrier(cl_mem_fence_flags flags UNUSED)
{
    __weft_sub_group_barrier(first_lanes(sub_group_size()));
}

OVERLOAD void sub_group_barrier(cl_mem_fence_flags flags, memory_scope scope)
{
    fence_beyond_group(flags, memory_order_release, scope);
    sub_group_barrier(flags);
    fence_beyond_group(flags, memory_order_acquire, scope);
}

OVERLOAD void atomic_work_item_fence(cl_mem_fence_flags flags, memory_order order, memory_scope scope)
{
    __weft_fence(order, flags == CLK_LOCAL_MEM_FENCE ? memory_scope_work_group : scope);
}

/* The specification gives the OpenCL C 1.x fences the scope of a group, but programs use them to pass data
 * to other groups, so they have the scope of the device. This form of __weft_fence marks them. */
void __weft_fence_legacy(memory_order, memory_scope);

#define LEGACY_FENCE(name, order)                                                                         \
    OVERLOAD void name(cl_mem_fence_flags flags)                                                          \
    {                                                                                                     \
        __weft_fence_legacy(order, flags == CLK_LOCAL_MEM_FENCE ? memory_scope_work_group : memory_scope_device); \
    }

LEGACY_FENCE(mem_fence, memory_order_acq_rel)
LEGACY_FENCE(read_mem_fence, memory_order_acquire)
LEGACY_FENCE(write_mem_fence, memory_order_release)
