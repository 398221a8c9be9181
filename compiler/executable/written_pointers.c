/* Follows a pointer parameter through portable IR that is not optimised yet: through arithmetic, private
 * pointer variables, calls and returns. Any use that is not known to only read counts as a write. Qualifiers
 * play no part, because programs cast `const` away, and more often leave it out. */
#include "compiler/executable/written_pointers.h"

#include "compiler/ir/ir.h"

#include <string.h>

/* What a function does with a parameter. The values are ordered, and none is 0, which the map cannot hold. */
enum verdict { IS_READ = 1, IS_READ_AND_RETURNED, MAY_BE_WRITTEN };

/* The values of one function that may hold a pointer which derives from the parameter. */
struct search {
    struct written_pointers *known;
    struct map seen;
    ARRAY(LLVMValueRef) pending;
};

/* The built-in functions that only read through one operand, by a part of their mangled names. */
static const struct {
    const char *name;
    unsigned operand;
} readers[] = {{"vload", 1},
               {"prefetch", 0},
               {"coop_mat_load", 0},
               {"async_work_group_copy_", 2},
               {"async_work_group_", 1}};

static enum verdict judge_parameter(struct written_pointers *known, LLVMValueRef parameter);

static bool is_new(struct search *search, LLVMValueRef value)
{
    if (map_get(&search->seen, value))
        return false;
    map_put(&search->seen, value, value);
    return true;
}

static enum verdict follow(struct search *search, LLVMValueRef pointer)
{
    if (is_new(search, pointer))
        ARRAY_PUSH(search->seen.arena, search->pending, pointer);
    return IS_READ;
}

/* Follows a pointer that is stored at `variable`, provided that this is a private variable which is only
 * assigned and loaded. */
static enum verdict follow_variable(struct search *search, LLVMValueRef variable)
{
    if (!LLVMIsAAllocaInst(variable))
        return MAY_BE_WRITTEN;
    if (!is_new(search, variable))
        return IS_READ;
    FOR_EACH_USE (use, variable) {
        LLVMValueRef user = LLVMGetUser(use);
        if (LLVMIsALoadInst(user) && LLVMGetTypeKind(LLVMTypeOf(user)) == LLVMPointerTypeKind)
            follow(search, user);
        else if (!ir_is_lifetime_marker(user) &&
                 !(LLVMIsAStoreInst(user) && LLVMGetOperand(user, 0) != variable))
            return MAY_BE_WRITTEN;
    }
    return IS_READ;
}

static bool built_in_only_reads(LLVMValueRef call, unsigned operand)
{
    if (LLVMIsAMemIntrinsic(call))
        return operand == 1;
    for (size_t i = 0; i < COUNT_OF(readers); i++)
        if (strstr(ir_name(ir_callee(call)), readers[i].name))
            return operand == readers[i].operand;
    return false;
}

static enum verdict judge_argument(struct search *search, LLVMValueRef call, unsigned operand)
{
    LLVMValueRef callee = ir_callee(call);
    if (!callee || operand >= LLVMCountParams(callee))
        return MAY_BE_WRITTEN;
    if (LLVMIsDeclaration(callee))
        return built_in_only_reads(call, operand) ? IS_READ : MAY_BE_WRITTEN;
    enum verdict verdict = judge_parameter(search->known, LLVMGetParam(callee, operand));
    return verdict == IS_READ_AND_RETURNED ? follow(search, call) : verdict;
}

static enum verdict judge_use(struct search *search, LLVMUseRef use)
{
    LLVMValueRef user = LLVMGetUser(use);
    unsigned operand = 0;
    switch (LLVMGetInstructionOpcode(user)) {
    case LLVMLoad:
    case LLVMICmp:          return IS_READ;
    case LLVMRet:           return IS_READ_AND_RETURNED;
    case LLVMGetElementPtr:
    case LLVMAddrSpaceCast:
    case LLVMPHI:
    case LLVMSelect:        return follow(search, user);
    case LLVMStore:
        return LLVMGetOperandUse(user, 0) == use ? follow_variable(search, LLVMGetOperand(user, 1))
                                                 : MAY_BE_WRITTEN;
    case LLVMCall:
        while (LLVMGetOperandUse(user, operand) != use)
            operand++;
        return judge_argument(search, user, operand);
    default: return MAY_BE_WRITTEN;
    }
}

/* The recursion is as deep as the program's calls, which the limit on the source's size bounds. */
static enum verdict judge_parameter(struct written_pointers *known, LLVMValueRef parameter)
{
    enum verdict verdict = (uintptr_t)map_get(&known->verdicts, parameter);
    if (verdict)
        return verdict;

    struct search search = {known, .seen.arena = known->verdicts.arena};
    verdict = follow(&search, parameter);
    while (search.pending.count && verdict != MAY_BE_WRITTEN) {
        LLVMValueRef pointer = search.pending.items[--search.pending.count];
        FOR_EACH_USE (use, pointer) {
            enum verdict of_use = judge_use(&search, use);
            verdict = MAX(verdict, of_use);
        }
    }
    map_put(&known->verdicts, parameter, (void *)(uintptr_t)verdict); /* NOLINT(performance-no-int-to-ptr) */
    return verdict;
}

bool pointer_may_be_written(struct written_pointers *known, LLVMValueRef parameter)
{
    return judge_parameter(known, parameter) != IS_READ;
}
