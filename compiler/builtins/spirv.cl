/* Atomics and barriers as SPIR-V states them: with a scope and semantics, which need not be constants.
 * Saved program binaries call the __spirv_* functions, so their names and types must not change. */
#include "compiler/builtins/groups/launch.h"

#define ENTRY __attribute__((always_inline))

enum { CROSS_DEVICE, DEVICE };
enum { ACQUIRE = 0x2, RELEASE = 0x4, ACQUIRE_RELEASE = 0x8, SEQUENTIAL = 0x10 };
enum { LOCAL_MEMORY = 0x100, GLOBAL_MEMORY = 0x200, IMAGE_MEMORY = 0x800 };

HELPER memory_scope scope_of(uint scope)
{
    return scope == CROSS_DEVICE ? memory_scope_all_devices
           : scope == DEVICE     ? memory_scope_device
                                 : memory_scope_work_group;
}

HELPER memory_order order_of(uint semantics)
{
    bool acquires = semantics & (ACQUIRE | ACQUIRE_RELEASE), releases = semantics & (RELEASE | ACQUIRE_RELEASE);
    if (semantics & SEQUENTIAL)
        return memory_order_seq_cst;
    if (acquires)
        return releases ? memory_order_acq_rel : memory_order_acquire;
    return releases ? memory_order_release : memory_order_relaxed;
}

HELPER cl_mem_fence_flags flags_of(uint semantics)
{
    return (semantics & LOCAL_MEMORY ? CLK_LOCAL_MEM_FENCE : 0) | (semantics & GLOBAL_MEMORY ? CLK_GLOBAL_MEM_FENCE : 0) |
           (semantics & IMAGE_MEMORY ? CLK_IMAGE_MEM_FENCE : 0);
}

/* SPIR-V producers give the atomics of OpenCL C 1.x the scope of a work-group, although those are atomic
 * across the device. So every atomic gets at least the scope of the device. */
#define ATOMIC(T)                                                                                              \
    ENTRY T __spirv_atomic_##T(uint operation, void *object, T value, T expected, uint scope, uint semantics) \
    {                                                                                                          \
        return __weft_atomic_##T(operation, object, value, expected, order_of(semantics),                      \
                                 scope_of(scope == CROSS_DEVICE ? scope : DEVICE));                            \
    }

ATOMIC(ushort)
ATOMIC(uint)
ATOMIC(ulong)
ATOMIC(half)
ATOMIC(float)
ATOMIC(double)

ENTRY void __spirv_fence(uint scope, uint semantics)
{
    atomic_work_item_fence(flags_of(semantics), order_of(semantics), scope_of(scope));
}

ENTRY void __spirv_barrier(uint scope, uint semantics)
{
    work_group_barrier(flags_of(semantics), scope_of(scope));
}

ENTRY void __spirv_sub_group_barrier(uint scope, uint semantics)
{
    sub_group_barrier(flags_of(semantics), scope_of(scope));
}
