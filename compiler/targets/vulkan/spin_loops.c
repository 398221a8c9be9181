/* Lets the work-items of a sub-group wait for each other. Lanes that leave a loop stay inactive until the
 * last has left, so a lane that won a lock could never release it. The vectoriser has the same problem, and
 * its pass moves the code after such a loop into it.
 *
 * Expects optimised code, since the optimiser would undo this.
 *
 *     while (!lock()); work(); unlock();    =>    do if (won = lock()) { work(); unlock(); } while (!won); */
#include "compiler/simd/waiting/lockstep.h"
#include "compiler/targets/vulkan/vulkan.h"

static void lower_lane(struct vulkan *vulkan, LLVMValueRef call)
{
    if (ir_calls(call, "__weft_lane"))
        ir_replace(call,
                   LLVMBuildURem(vulkan->builder, vulkan_input(vulkan, SpvBuiltInLocalInvocationIndex, 0),
                                 vulkan_u32(vulkan, TARGET_MAX_SUB_GROUP_SIZE), ""));
}

bool vulkan_schedule_spin_loops(struct vulkan *vulkan)
{
    if (!simd_schedule_spin_loops(vulkan->job, vulkan->entry))
        return false;
    vulkan_visit(vulkan, lower_lane);
    return true;
}
