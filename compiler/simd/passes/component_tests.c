/* Turns the same test of every component of a long vector into one comparison of vectors, which needs no
 * moves between components. The comparison is frozen, because `||` and `&&` ignore an undefined component
 * after the one that decides. The pass expects instcombine's canonical form, and leaves dead code behind.
 *
 *     a.s0 == b.s0 || ... || a.s7 == b.s7    =>    reduce.or(freeze(a == b)) */
#include "compiler/simd/simd.h"

#include <string.h>

enum { FEWEST_TESTS = 8, MOST_TESTS = 16 };

/* The operands of a tree of LLVMOr, or of LLVMAnd. */
struct tests {
    LLVMOpcode join;
    LLVMValueRef items[MOST_TESTS];
    unsigned count;
};

/* Returns the second operand of a join of that kind, in its bitwise or its short-circuit form, or NULL. */
static LLVMValueRef second_operand(LLVMValueRef value, LLVMOpcode join)
{
    if (LLVMIsABinaryOperator(value))
        return LLVMGetInstructionOpcode(value) == join ? LLVMGetOperand(value, 1) : NULL;
    bool is_or = join == LLVMOr;
    return LLVMIsASelectInst(value) &&
                   LLVMGetOperand(value, is_or ? 1 : 2) == LLVMConstInt(LLVMTypeOf(value), is_or, false)
               ? LLVMGetOperand(value, is_or ? 2 : 1)
               : NULL;
}

static bool is_same_test(LLVMValueRef a, LLVMValueRef b)
{
    if (LLVMIsAICmpInst(a) && LLVMIsAICmpInst(b))
        return LLVMGetICmpPredicate(a) == LLVMGetICmpPredicate(b);
    return LLVMIsAFCmpInst(a) && LLVMIsAFCmpInst(b) && LLVMGetFCmpPredicate(a) == LLVMGetFCmpPredicate(b);
}

static bool collect(struct tests *tests, LLVMValueRef root)
{
    tests->items[tests->count++] = root;
    for (unsigned i = 0; i < tests->count;) {
        LLVMValueRef second = second_operand(tests->items[i], tests->join);
        if (!second) {
            if (!is_same_test(tests->items[0], tests->items[i++]))
                return false;
        } else if (tests->count == MOST_TESTS) {
            return false;
        } else {
            tests->items[i] = LLVMGetOperand(tests->items[i], 0);
            tests->items[tests->count++] = second;
        }
    }
    return tests->count >= FEWEST_TESTS;
}

/* Returns the scalar that all tests have on one side, or NULL. */
static LLVMValueRef common_scalar(const struct tests *tests, unsigned side)
{
    LLVMValueRef scalar = LLVMGetOperand(tests->items[0], side);
    for (unsigned i = 1; i < tests->count; i++)
        if (LLVMGetOperand(tests->items[i], side) != scalar)
            return NULL;
    return scalar;
}

/* Returns the vector of which each test has another component on one side, with none left over, or NULL.
 * `components` receives their indices. */
static LLVMValueRef common_vector(const struct tests *tests, unsigned side, int64_t *components)
{
    LLVMValueRef vector = NULL;
    unsigned seen = 0;
    for (unsigned i = 0; i < tests->count; i++) {
        LLVMValueRef part = LLVMGetOperand(tests->items[i], side);
        if (!LLVMIsAExtractElementInst(part) || (vector && LLVMGetOperand(part, 0) != vector) ||
            !simd_is_constant(LLVMGetOperand(part, 1), &components[i]) ||
            (uint64_t)components[i] >= tests->count)
            return NULL;
        vector = LLVMGetOperand(part, 0);
        seen |= 1U << components[i];
    }
    return seen == (1U << tests->count) - 1 && type_length(LLVMTypeOf(vector)) == tests->count ? vector
                                                                                               : NULL;
}

static LLVMValueRef splat(struct simd *simd, LLVMValueRef scalar, unsigned length)
{
    LLVMValueRef poison = LLVMGetPoison(LLVMVectorType(LLVMTypeOf(scalar), length));
    LLVMValueRef first =
        LLVMBuildInsertElement(simd->builder, poison, scalar, simd_constant(simd->i32, 0), "");
    return LLVMBuildShuffleVector(simd->builder, first, poison,
                                  LLVMConstNull(LLVMVectorType(simd->i32, length)), "");
}

static bool merge(struct simd *simd, LLVMValueRef root, LLVMOpcode join)
{
    struct tests tests = {.join = join};
    if (!collect(&tests, root))
        return false;
    int64_t components[2][MOST_TESTS] = {0};
    LLVMValueRef sides[] = {common_vector(&tests, 0, components[0]), common_vector(&tests, 1, components[1])};
    if (!sides[0] && !sides[1])
        return false;
    LLVMPositionBuilderBefore(simd->builder, root);
    if (!sides[0] || !sides[1]) {
        unsigned other = sides[0] ? 1 : 0;
        LLVMValueRef scalar = common_scalar(&tests, other);
        if (!scalar)
            return false;
        sides[other] = splat(simd, scalar, tests.count);
    } else if (memcmp(components[0], components[1], sizeof components[0]) != 0) {
        return false;
    }
    LLVMValueRef first = tests.items[0];
    LLVMValueRef results =
        LLVMIsAICmpInst(first)
            ? LLVMBuildICmp(simd->builder, LLVMGetICmpPredicate(first), sides[0], sides[1], "")
            : LLVMBuildFCmp(simd->builder, LLVMGetFCmpPredicate(first), sides[0], sides[1], "");
    results = LLVMBuildFreeze(simd->builder, results, "");
    const char *reduction = join == LLVMOr ? "llvm.vector.reduce.or" : "llvm.vector.reduce.and";
    LLVMReplaceAllUsesWith(root, simd_intrinsic(simd, reduction, 1, &results));
    return true;
}

bool simd_merge_component_tests(struct simd *simd)
{
    bool changed = false;
    FOR_EACH_FUNCTION (function, simd->job->ir)
        FOR_EACH_BLOCK (block, function)
            FOR_EACH_INSTRUCTION (instruction, block)
                if (LLVMTypeOf(instruction) == simd->i1)
                    changed |= merge(simd, instruction, LLVMOr) || merge(simd, instruction, LLVMAnd);
    LLVMSetCurrentDebugLocation2(simd->builder, NULL);
    return changed;
}
