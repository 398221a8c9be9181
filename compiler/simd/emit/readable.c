/* Builds and expands the calls that make an address readable. They are expanded only once the code is
 * finished, because LLVM would sink the arithmetic between two loads below all their branches, and spill what
 * they load. The copy is a loop in place, because a call would cost the registers of the code around it. */
#include "compiler/simd/emit/readable.h"

#include "compiler/ir/cfg.h"

#define READABLE_PREFIX "weft.readable."

enum { START, END, ADDRESS, SIZE, ROOM, MASK, OPERAND_COUNT };

LLVMValueRef readable_test(struct simd *simd, struct bounds bounds, LLVMValueRef address, LLVMValueRef size)
{
    LLVMBuilderRef builder = simd->builder;
    LLVMValueRef first = LLVMBuildPtrToInt(builder, address, LLVMTypeOf(size), "");
    LLVMValueRef end = LLVMBuildAdd(builder, first, size, "");
    LLVMValueRef starts_inside = LLVMBuildICmp(builder, LLVMIntSGE, first, bounds.start, "");
    return LLVMBuildAnd(builder, starts_inside, LLVMBuildICmp(builder, LLVMIntSLE, end, bounds.end, ""), "");
}

LLVMValueRef readable_call(struct simd *simd, struct bounds bounds, LLVMValueRef address, int64_t size,
                           LLVMValueRef room, LLVMValueRef mask)
{
    LLVMValueRef operands[] = {bounds.start, bounds.end, address, simd_i64(simd, size), room, mask};
    unsigned count = mask ? OPERAND_COUNT : MASK;
    LLVMTypeRef types[OPERAND_COUNT];
    for (unsigned i = 0; i < count; i++)
        types[i] = LLVMTypeOf(operands[i]);
    LLVMTypeRef type = LLVMFunctionType(types[ADDRESS], types, count, false);
    const char *name = arena_print(simd->arena, READABLE_PREFIX "%u.%u", ir_space_of(room), count);
    LLVMValueRef function = LLVMGetNamedFunction(simd->job->ir, name);
    if (!function) {
        function = LLVMAddFunction(simd->job->ir, name, type);
        ir_add_attribute(function, LLVMAttributeFunctionIndex, "nounwind", 0);
        ir_add_attribute(function, LLVMAttributeFunctionIndex, "willreturn", 0);
        /* Calls of different sizes must stay apart, so that each size stays a constant. */
        ir_add_attribute(function, LLVMAttributeFunctionIndex, "nomerge", 0);
    }
    return LLVMBuildCall2(simd->builder, type, function, operands, count, "");
}

/* ---- Expanding ---- */

static LLVMValueRef zeros(struct simd *simd, int64_t size, LLVMTypeRef pointer)
{
    LLVMTypeRef type = LLVMArrayType2(simd->i8, power_of_two_ceiling(size));
    const char *name = arena_print(simd->arena, "weft.zeros.%u", type_field_count(type));
    LLVMValueRef variable = LLVMGetNamedGlobal(simd->job->ir, name);
    if (!variable) {
        variable = LLVMAddGlobal(simd->job->ir, type, name);
        LLVMSetInitializer(variable, LLVMConstNull(type));
        LLVMSetGlobalConstant(variable, true);
        LLVMSetLinkage(variable, LLVMPrivateLinkage);
        LLVMSetAlignment(variable, sizeof(uint64_t));
    }
    return LLVMConstPointerCast(variable, pointer);
}

/* Starts a loop, and returns its counter. */
static LLVMValueRef loop_open(struct simd *simd)
{
    LLVMBasicBlockRef before = LLVMGetInsertBlock(simd->builder), header = simd_new_block(simd, "copy");
    LLVMBuildBr(simd->builder, header);
    LLVMPositionBuilderAtEnd(simd->builder, header);
    LLVMValueRef counter = LLVMBuildPhi(simd->builder, simd->i64, ""), zero = simd_i64(simd, 0);
    LLVMAddIncoming(counter, &zero, &before, 1);
    return counter;
}

static void loop_close(struct simd *simd, LLVMValueRef counter, int64_t count)
{
    LLVMBuilderRef builder = simd->builder;
    LLVMBasicBlockRef latch = LLVMGetInsertBlock(builder), after = simd_new_block(simd, "");
    LLVMValueRef next = LLVMBuildAdd(builder, counter, simd_i64(simd, 1), "");
    LLVMAddIncoming(counter, &next, &latch, 1);
    LLVMValueRef continues = LLVMBuildICmp(builder, LLVMIntNE, next, simd_i64(simd, count), "");
    LLVMBuildCondBr(builder, continues, LLVMGetInstructionParent(counter), after);
    LLVMPositionBuilderAtEnd(builder, after);
}

/* An if-then whose result is `usual` if the condition holds, as it mostly does. The builder is in the other
 * arm from choice_open to choice_close, which returns the result. */
struct choice {
    LLVMValueRef usual;
    LLVMBasicBlockRef from, after;
};

static struct choice choice_open(struct simd *simd, LLVMValueRef condition, LLVMValueRef usual)
{
    LLVMBasicBlockRef rare = simd_new_block(simd, "rare");
    struct choice choice = {usual, LLVMGetInsertBlock(simd->builder), simd_new_block(simd, "")};
    simd_expect(LLVMBuildCondBr(simd->builder, condition, choice.after, rare));
    LLVMPositionBuilderAtEnd(simd->builder, rare);
    return choice;
}

static LLVMValueRef choice_close(struct simd *simd, struct choice choice, LLVMValueRef other)
{
    LLVMBasicBlockRef sources[] = {choice.from, LLVMGetInsertBlock(simd->builder)};
    LLVMBuildBr(simd->builder, choice.after);
    LLVMPositionBuilderAtEnd(simd->builder, choice.after);
    LLVMValueRef phi = LLVMBuildPhi(simd->builder, LLVMTypeOf(other), "");
    LLVMAddIncoming(phi, (LLVMValueRef[]){choice.usual, other}, sources, 2);
    return phi;
}

/* Bytes that are all outside need no copy. */
static LLVMValueRef expand_scalar(struct simd *simd, struct bounds bounds, LLVMValueRef address, int64_t size,
                                  LLVMValueRef room)
{
    LLVMBuilderRef builder = simd->builder;
    LLVMValueRef nothing = zeros(simd, size, LLVMTypeOf(address));
    struct choice inside =
        choice_open(simd, readable_test(simd, bounds, address, simd_i64(simd, size)), address);
    LLVMValueRef last = simd_offset_pointer(simd, address, simd_i64(simd, size - 1));
    LLVMValueRef overlaps = readable_test(simd, bounds, last, simd_i64(simd, 2 - size));
    struct choice outside = choice_open(simd, LLVMBuildNot(builder, overlaps, ""), nothing);

    LLVMValueRef index = loop_open(simd), byte = simd_offset_pointer(simd, address, index);
    byte = LLVMBuildSelect(builder, readable_test(simd, bounds, byte, simd_i64(simd, 1)), byte, nothing, "");
    simd_store(simd, simd_load(simd, simd->i8, byte, 1), simd_offset_pointer(simd, room, index), 1);
    loop_close(simd, index, size);
    return choice_close(simd, inside, choice_close(simd, outside, room));
}

static LLVMValueRef splat(struct simd *simd, LLVMValueRef scalar, unsigned width)
{
    LLVMValueRef vector = LLVMGetPoison(LLVMVectorType(simd->i64, width));
    return LLVMBuildShuffleVector(
        simd->builder, LLVMBuildInsertElement(simd->builder, vector, scalar, simd_i32(simd, 0), ""), vector,
        LLVMConstNull(LLVMVectorType(simd->i32, width)), "");
}

static LLVMValueRef expand_vector(struct simd *simd, struct bounds bounds, LLVMValueRef addresses,
                                  int64_t size, LLVMValueRef rooms, LLVMValueRef mask)
{
    LLVMBuilderRef builder = simd->builder;
    LLVMTypeRef type = LLVMTypeOf(addresses), pointer = type_element(type);
    unsigned width = type_length(type);
    struct bounds widened = {splat(simd, bounds.start, width), splat(simd, bounds.end, width)};
    LLVMValueRef inside = readable_test(simd, widened, addresses, splat(simd, simd_i64(simd, size), width));
    LLVMValueRef strays = LLVMBuildAnd(builder, mask, LLVMBuildNot(builder, inside, ""), "");
    strays = LLVMBuildBitCast(builder, strays, LLVMIntTypeInContext(simd->context, width), "");
    struct choice choice = choice_open(simd, LLVMBuildIsNull(builder, strays, ""), addresses);

    LLVMValueRef list = simd_scratch(simd, type);
    simd_store(simd, addresses, list, sizeof(uint64_t));
    LLVMValueRef lane = loop_open(simd), entry = LLVMBuildGEP2(builder, pointer, list, &lane, 1, "");
    LLVMValueRef room =
        simd_offset_pointer(simd, rooms, LLVMBuildMul(builder, lane, simd_i64(simd, size), ""));
    LLVMBuildStore(
        builder, expand_scalar(simd, bounds, LLVMBuildLoad2(builder, pointer, entry, ""), size, room), entry);
    loop_close(simd, lane, width);
    return choice_close(simd, choice, simd_load(simd, type, list, sizeof(uint64_t)));
}

static void expand(struct simd *simd, LLVMValueRef call)
{
    LLVMBasicBlockRef rest = LLVMGetInstructionParent(call);
    LLVMPositionBuilderAtEnd(simd->builder, cfg_split_before(call));
    struct bounds bounds = {LLVMGetOperand(call, START), LLVMGetOperand(call, END)};
    LLVMValueRef address = LLVMGetOperand(call, ADDRESS), room = LLVMGetOperand(call, ROOM);
    int64_t size = LLVMConstIntGetSExtValue(LLVMGetOperand(call, SIZE));
    ir_replace(call, LLVMGetNumArgOperands(call) > MASK
                         ? expand_vector(simd, bounds, address, size, room, LLVMGetOperand(call, MASK))
                         : expand_scalar(simd, bounds, address, size, room));
    LLVMBuildBr(simd->builder, rest);
}

void simd_expand_readable_calls(struct simd *simd)
{
    FOR_EACH_FUNCTION (function, simd->job->ir)
        while (ir_name_starts(function, READABLE_PREFIX) && LLVMGetFirstUse(function))
            expand(simd, LLVMGetUser(LLVMGetFirstUse(function)));
}
