/* Removes the calls of get_local_id, get_local_size, get_group_id and get_num_groups whose results are
 * unused.
 *
 * Many kernels make such calls out of habit. Without them a kernel may be unable to observe its work-groups,
 * and the device can then choose any group size. Expects unoptimised IR, so it follows a result through
 * casts, private variables and parameters. A call in a function with variables for a debugger stays.
 * Line tables alone make no difference, so that `weft explain` describes the code of an ordinary run.
 *
 *     %id = call i64 @_Z12get_local_idj(i32 0)   =>   store i64 0, ptr %never_read
 *     store i64 %id, ptr %never_read */
#include "compiler/executable/executable.h"

#include "compiler/ir/ir.h"
#include "compiler/ir/llvm_ext.h"

/* How many uses are followed from one call. If there are more, the result counts as used. */
enum { SEARCH_BUDGET = 256 };

static bool is_unused(LLVMValueRef value, int *budget);

static bool is_never_read(LLVMValueRef variable, int *budget)
{
    FOR_EACH_USE (use, variable) {
        LLVMValueRef user = LLVMGetUser(use);
        bool is_assignment = LLVMIsAStoreInst(user) && LLVMGetOperand(user, 0) != variable;
        bool is_marker = ir_is_lifetime_marker(user);
        if (--*budget < 0 ||
            !(is_assignment || is_marker || (LLVMIsALoadInst(user) && is_unused(user, budget))))
            return false;
    }
    return true;
}

static bool ignores_argument(LLVMValueRef call, LLVMValueRef value, int *budget)
{
    LLVMValueRef callee = ir_callee(call);
    if (!callee || LLVMIsDeclaration(callee) || LLVMCountParams(callee) != LLVMGetNumArgOperands(call))
        return false;
    for (unsigned i = 0; i < LLVMCountParams(callee); i++)
        if (LLVMGetOperand(call, i) == value && !is_unused(LLVMGetParam(callee, i), budget))
            return false;
    return true;
}

static bool ignores(LLVMValueRef user, LLVMValueRef value, int *budget)
{
    switch (LLVMGetInstructionOpcode(user)) {
    case LLVMTrunc:
    case LLVMZExt:
    case LLVMSExt:  return is_unused(user, budget);
    case LLVMStore:
        return LLVMIsAAllocaInst(LLVMGetOperand(user, 1)) && is_never_read(LLVMGetOperand(user, 1), budget);
    case LLVMCall: return ignores_argument(user, value, budget);
    default:       return false;
    }
}

static bool is_unused(LLVMValueRef value, int *budget)
{
    FOR_EACH_USE (use, value)
        if (--*budget < 0 || !ignores(LLVMGetUser(use), value, budget))
            return false;
    return true;
}

void executable_drop_dead_queries(LLVMModuleRef ir)
{
    static const char *const queries[] = {"_Z12get_local_idj", "_Z14get_local_sizej", "_Z12get_group_idj",
                                          "_Z14get_num_groupsj"};

    for (size_t i = 0; i < COUNT_OF(queries); i++) {
        LLVMValueRef query = LLVMGetNamedFunction(ir, queries[i]);
        if (!query || !LLVMIsDeclaration(query))
            continue;
        FOR_EACH_USE (use, query) {
            LLVMValueRef call = LLVMGetUser(use);
            int budget = SEARCH_BUDGET;
            if (ir_callee(call) == query && !llvm_ext_has_full_debug_info(call) && is_unused(call, &budget))
                ir_replace(call, LLVMConstNull(LLVMTypeOf(call)));
        }
    }
}
