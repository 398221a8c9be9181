/* Lowers the primitives of cooperative matrices to mma and ldmatrix. A chip before sm_80 has smaller shapes
 * of mma, so it takes several steps for one primitive.
 *
 *     %d = call <4 x float> @__weft_mma_half(<4 x i32> %a, <2 x i32> %b, <4 x float> %c)
 * becomes
 *     %d = call {float, ...} @llvm.nvvm.mma.m16n8k16.row.col.f32.f32(%a0, %a1, %a2, %a3, %b0, %b1, %c0, ...)
 */
#include "compiler/targets/nvptx/nvptx.h"

#include <string.h>

enum { MAX_WORDS = 4, MAX_OPERANDS = 10 };

/* An operand, as the registers that hold it. */
struct words {
    LLVMValueRef items[MAX_WORDS];
    unsigned count;
};

/* An instruction's shape, and how many of it make up a primitive along the rows and along k. */
struct shape {
    const char *name;
    unsigned row_steps, k_steps;
};

static const struct product {
    const char *primitive, *types;
    struct shape since_sm_80, before_sm_80;
} products[] = {
    {"__weft_mma_half", "f32.f32", {"m16n8k16", 1, 1}, {"m16n8k8", 1, 2}},
    {"__weft_mma_half_to_half", "f16.f16", {"m16n8k16", 1, 1}, {"m16n8k8", 1, 2}},
    {"__weft_mma_bfloat16", "bf16", {"m16n8k16", 1, 1}, {NULL, 0, 0}},
    {"__weft_mma_bytes_ss", "s8", {"m16n8k32", 1, 1}, {"m8n8k16", 2, 2}},
    {"__weft_mma_bytes_su", "s8.u8", {"m16n8k32", 1, 1}, {"m8n8k16", 2, 2}},
    {"__weft_mma_bytes_us", "u8.s8", {"m16n8k32", 1, 1}, {"m8n8k16", 2, 2}},
    {"__weft_mma_bytes_uu", "u8", {"m16n8k32", 1, 1}, {"m8n8k16", 2, 2}},
};

static struct words split(const struct nvptx *gpu, LLVMValueRef vector)
{
    struct words words = {.count = LLVMStoreSizeOfType(gpu->layout, LLVMTypeOf(vector)) / sizeof(uint32_t)};
    vector = LLVMBuildBitCast(gpu->builder, vector, LLVMVectorType(gpu->i32, words.count), "");
    for (unsigned i = 0; i < words.count; i++)
        words.items[i] = LLVMBuildExtractElement(gpu->builder, vector, LLVMConstInt(gpu->i32, i, false), "");
    return words;
}

static void replace_by_words(const struct nvptx *gpu, LLVMValueRef call, const struct words *words)
{
    LLVMValueRef vector = LLVMGetPoison(LLVMVectorType(gpu->i32, words->count));
    for (unsigned i = 0; i < words->count; i++)
        vector = LLVMBuildInsertElement(gpu->builder, vector, words->items[i],
                                        LLVMConstInt(gpu->i32, i, false), "");
    ir_replace(call, LLVMBuildBitCast(gpu->builder, vector, LLVMTypeOf(call), ""));
}

/* Calls an intrinsic that the whole warp runs together, and stores the words of its result. The operands are
 * reinterpreted as the types that it takes. `overload` is the type that it is overloaded on, or NULL. */
static void call_for_warp(const struct nvptx *gpu, const char *name, LLVMTypeRef overload,
                          LLVMValueRef *operands, LLVMValueRef *results)
{
    LLVMValueRef function = LLVMGetIntrinsicDeclaration(
        gpu->job->ir, LLVMLookupIntrinsicID(name, strlen(name)), &overload, overload != NULL);
    unsigned count = LLVMCountParams(function);
    for (unsigned i = 0; i < count; i++)
        operands[i] = LLVMBuildBitCast(gpu->builder, operands[i], LLVMTypeOf(LLVMGetParam(function, i)), "");
    LLVMValueRef call =
        LLVMBuildCall2(gpu->builder, LLVMGlobalGetValueType(function), function, operands, count, "");
    LLVMAddCallSiteAttribute(call, LLVMAttributeFunctionIndex,
                             LLVMCreateEnumAttribute(gpu->job->context, ir_attribute_kind("convergent"), 0));
    for (unsigned i = 0; i < LLVMCountStructElementTypes(LLVMTypeOf(call)); i++)
        results[i] =
            LLVMBuildBitCast(gpu->builder, LLVMBuildExtractValue(gpu->builder, call, i, ""), gpu->i32, "");
}

/* Appends part `index` of `parts` equal parts of an operand. */
static LLVMValueRef *append_part(LLVMValueRef *operands, const struct words *words, unsigned index,
                                 unsigned parts)
{
    for (unsigned i = 0; i < words->count / parts; i++)
        *operands++ = words->items[index * (words->count / parts) + i];
    return operands;
}

static void lower_product(struct nvptx *gpu, LLVMValueRef call, const struct product *product)
{
    struct shape shape =
        nvptx_capability(gpu->job->target) >= 80 ? product->since_sm_80 : product->before_sm_80;
    const char *name =
        arena_print(&gpu->job->arena, "llvm.nvvm.mma.%s.row.col.%s", shape.name, product->types);
    struct words a = split(gpu, LLVMGetOperand(call, 0)), b = split(gpu, LLVMGetOperand(call, 1)),
                 c = split(gpu, LLVMGetOperand(call, 2));
    for (unsigned k = 0; k < shape.k_steps; k++)
        for (unsigned row = 0; row < shape.row_steps; row++) {
            LLVMValueRef operands[MAX_OPERANDS], *next = operands;
            next = append_part(next, &a, k * shape.row_steps + row, shape.k_steps * shape.row_steps);
            next = append_part(next, &b, k, shape.k_steps);
            append_part(next, &c, row, shape.row_steps);
            call_for_warp(gpu, name, NULL, operands, &c.items[row * c.count / shape.row_steps]);
        }
    replace_by_words(gpu, call, &c);
}

static void lower_load(struct nvptx *gpu, LLVMValueRef call, const char *intrinsic)
{
    LLVMValueRef address = LLVMGetOperand(call, 0);
    struct words tiles = {.count = MAX_WORDS};
    call_for_warp(gpu, intrinsic, LLVMTypeOf(address), &address, tiles.items);
    replace_by_words(gpu, call, &tiles);
}

static void lower(struct nvptx *gpu, LLVMValueRef instruction)
{
    if (ir_calls(instruction, "__weft_load_tiles")) {
        lower_load(gpu, instruction, "llvm.nvvm.ldmatrix.sync.aligned.m8n8.x4.b16");
        return;
    }
    if (ir_calls(instruction, "__weft_load_transposed_tiles")) {
        lower_load(gpu, instruction, "llvm.nvvm.ldmatrix.sync.aligned.m8n8.x4.trans.b16");
        return;
    }
    for (size_t i = 0; i < COUNT_OF(products); i++)
        if (ir_calls(instruction, products[i].primitive)) {
            lower_product(gpu, instruction, &products[i]);
            return;
        }
}

void nvptx_lower_matrices(struct nvptx *gpu)
{
    if (gpu->job->kernel->uses_sub_groups)
        nvptx_visit(gpu, lower);
}
