/* The functions that tell where a generic pointer points. Clang calls to_global, to_local and to_private
 * by the names that they have here. */
#include "compiler/builtins/groups/launch.h"

global void *__to_global(void *pointer)
{
    return __weft_is_local(pointer) || __weft_is_private(pointer) ? NULL : (global void *)pointer;
}

local void *__to_local(void *pointer)
{
    return __weft_is_local(pointer) ? (local void *)pointer : NULL;
}

private void *__to_private(void *pointer)
{
    return (private void *)(__weft_is_private(pointer) ? pointer : NULL);
}

OVERLOAD cl_mem_fence_flags get_fence(const void *pointer)
{
    return __weft_is_local(pointer) ? CLK_LOCAL_MEM_FENCE : CLK_GLOBAL_MEM_FENCE;
}

OVERLOAD cl_mem_fence_flags get_fence(void *pointer)
{
    return get_fence((const void *)pointer);
}
