/* Turns permutations into table look-ups, a register at a time: those by indices that are known only at run
 * time and, for SVE registers that are longer than NEON's, the constant ones too. The back end would move
 * their elements one by one, through the stack.
 *
 * Expects finished IR. A look-up gives 0 for an index outside its table, so the results from several tables
 * are combined by an or.
 *
 *     shufflevector <8 x i32> %a, %b, <0, 9, 3, ...>
 *         =>    or (tbl %a, <0, -1, 3, ...>), (tbl %b, <-1, 1, -1, ...>) */
#include "compiler/targets/aarch64/registers.h"

enum { NEON_LANES = AARCH64_NEON_BITS / 32, MOST_TABLE_REGISTERS = 4, MOST_LANES = 64 };

static LLVMValueRef combine(struct lowering *lowering, LLVMValueRef so_far, LLVMValueRef part)
{
    return so_far ? LLVMBuildOr(lowering->builder, so_far, part, "") : part;
}

static LLVMValueRef call_sve(struct lowering *lowering, const char *name, LLVMValueRef first,
                             LLVMValueRef second)
{
    LLVMValueRef arguments[] = {registers_to_scalable(lowering, first),
                                registers_to_scalable(lowering, second)};
    LLVMTypeRef type = LLVMTypeOf(arguments[0]);
    return registers_to_fixed(lowering, ir_call_intrinsic(lowering->builder, name, &type, 1, arguments, 2));
}

/* ---- Indices that are known at run time ---- */

/* NEON's table is up to four registers of bytes. */
static LLVMValueRef look_up_bytes(struct lowering *lowering, LLVMValueRef table, LLVMValueRef indices)
{
    LLVMBuilderRef builder = lowering->builder;
    LLVMTypeRef bytes = LLVMTypeOf(indices),
                words = LLVMVectorType(lowering_integer(lowering, 32), NEON_LANES);
    LLVMValueRef arguments[MOST_TABLE_REGISTERS + 1];
    unsigned count = type_length(LLVMTypeOf(table)) / NEON_LANES;
    for (unsigned i = 0; i < count; i++)
        arguments[i] = LLVMBuildBitCast(builder, registers_slice(lowering, table, i * NEON_LANES, NEON_LANES),
                                        bytes, "");
    arguments[count] = indices;
    const char *name = arena_print(&lowering->job->arena, "llvm.aarch64.neon.tbl%u", count);
    return LLVMBuildBitCast(builder, ir_call_intrinsic(builder, name, &bytes, 1, arguments, count + 1), words,
                            "");
}

/* Returns the elements of `vector` that one register of indices names. */
static LLVMValueRef permute_register(struct lowering *lowering, LLVMValueRef vector, LLVMValueRef indices)
{
    LLVMBuilderRef builder = lowering->builder;
    LLVMTypeRef type = LLVMTypeOf(indices), bytes = LLVMVectorType(lowering_integer(lowering, 8), 16);
    bool uses_sve = type_length(type) > NEON_LANES;
    unsigned total = type_length(LLVMTypeOf(vector));
    unsigned length = uses_sve ? type_length(type) : MIN(total, MOST_TABLE_REGISTERS * NEON_LANES);
    if (!uses_sve) {
        indices = LLVMBuildMul(builder, indices, lowering_constant(lowering, type, 0x04040404), "");
        indices = LLVMBuildAdd(builder, indices, lowering_constant(lowering, type, 0x03020100), "");
    }
    LLVMValueRef result = NULL;
    for (unsigned first = 0; first < total; first += length) {
        LLVMValueRef table = registers_slice(lowering, vector, first, length);
        LLVMValueRef start = uses_sve ? lowering_constant(lowering, type, first)
                                      : lowering_constant(lowering, bytes, 4L * first);
        LLVMValueRef own =
            LLVMBuildSub(builder, LLVMBuildBitCast(builder, indices, LLVMTypeOf(start), ""), start, "");
        result = combine(lowering, result,
                         uses_sve ? call_sve(lowering, "llvm.aarch64.sve.tbl", table, own)
                                  : look_up_bytes(lowering, table, own));
    }
    return result;
}

static LLVMValueRef build_permutation(struct lowering *lowering, LLVMValueRef call)
{
    unsigned total = type_length(LLVMTypeOf(call));
    unsigned length = total > NEON_LANES ? lowering->job->target->vector_bits / 32 : NEON_LANES;
    LLVMValueRef pieces[SIMD_MAX_WIDTH];
    for (unsigned first = 0; first < total; first += length)
        pieces[first / length] =
            permute_register(lowering, LLVMGetOperand(call, 0),
                             registers_slice(lowering, LLVMGetOperand(call, 1), first, length));
    return registers_join(lowering, pieces, divide_up(total, length), total);
}

/* ---- Constant indices ---- */

/* One register of a shuffle's result. Lane n comes from lane lanes[n] of the register sources[n]. The
 * registers of the first operand are numbered first, and -1 stands for a lane that is not needed. */
struct piece {
    LLVMValueRef operands[2];
    unsigned length, per_operand;
    int sources[MOST_LANES], lanes[MOST_LANES];
};

static LLVMValueRef source_register(struct lowering *lowering, const struct piece *piece, unsigned source)
{
    return registers_slice(lowering, piece->operands[source / piece->per_operand],
                           source % piece->per_operand * piece->length, piece->length);
}

enum pattern { COPY, ZIP_LOW, ZIP_HIGH, UNZIP_EVEN, UNZIP_ODD, TRANSPOSE_EVEN, TRANSPOSE_ODD, PATTERN_COUNT };

/* Returns the lane that a pattern puts at `position`, counting on from its first register into its second. */
static unsigned pattern_lane(enum pattern pattern, unsigned position, unsigned length)
{
    switch (pattern) {
    case ZIP_LOW:
    case ZIP_HIGH:       return position % 2 * length + (pattern == ZIP_HIGH) * length / 2 + position / 2;
    case UNZIP_EVEN:
    case UNZIP_ODD:      return 2 * position + (pattern == UNZIP_ODD);
    case TRANSPOSE_EVEN:
    case TRANSPOSE_ODD:  return position % 2 * length + position / 2 * 2 + (pattern == TRANSPOSE_ODD);
    default:             return position;
    }
}

/* Returns NULL if the piece does not have the pattern. */
static LLVMValueRef build_pattern(struct lowering *lowering, const struct piece *piece, enum pattern pattern)
{
    static const char *const names[] = {NULL, "zip1", "zip2", "uzp1", "uzp2", "trn1", "trn2"};
    int pair[] = {-1, -1};
    for (unsigned i = 0; i < piece->length; i++) {
        unsigned lane = pattern_lane(pattern, i, piece->length);
        int *source = &pair[lane / piece->length];
        if (piece->sources[i] < 0)
            continue;
        if ((unsigned)piece->lanes[i] != lane % piece->length ||
            (*source >= 0 && *source != piece->sources[i]))
            return NULL;
        *source = piece->sources[i];
    }
    LLVMValueRef first = source_register(lowering, piece, MAX(pair[0], 0));
    return pattern == COPY
               ? first
               : call_sve(lowering, arena_print(&lowering->job->arena, "llvm.aarch64.sve.%s", names[pattern]),
                          first, source_register(lowering, piece, MAX(pair[1], 0)));
}

static LLVMValueRef build_piece(struct lowering *lowering, struct piece *piece)
{
    LLVMValueRef result = NULL;
    for (enum pattern pattern = COPY; pattern < PATTERN_COUNT; pattern++)
        if ((result = build_pattern(lowering, piece, pattern)))
            return result;
    LLVMTypeRef element = type_element(LLVMTypeOf(piece->operands[0]));
    for (unsigned next = 0; next < piece->length; next++) {
        int source = piece->sources[next];
        if (source < 0)
            continue;
        LLVMValueRef indices[MOST_LANES];
        for (unsigned i = 0; i < piece->length; i++) {
            indices[i] = simd_constant(element, piece->sources[i] == source ? piece->lanes[i] : -1);
            piece->sources[i] = piece->sources[i] == source ? -1 : piece->sources[i];
        }
        result = combine(lowering, result,
                         call_sve(lowering, "llvm.aarch64.sve.tbl", source_register(lowering, piece, source),
                                  LLVMConstVector(indices, piece->length)));
    }
    return result;
}

static LLVMValueRef build_shuffle(struct lowering *lowering, LLVMValueRef shuffle)
{
    unsigned bits = lowering_element_bits(lowering, LLVMTypeOf(shuffle)),
             total = type_length(LLVMTypeOf(shuffle));
    int operand_length = (int)type_length(LLVMTypeOf(LLVMGetOperand(shuffle, 0)));
    struct piece piece = {.length = lowering->job->target->vector_bits / bits};
    piece.per_operand = divide_up(operand_length, piece.length);
    for (unsigned i = 0; i < 2; i++)
        piece.operands[i] = lowering_cast(lowering, LLVMGetOperand(shuffle, i),
                                          LLVMVectorType(lowering_integer(lowering, bits), operand_length));
    unsigned count = divide_up(total, piece.length);
    LLVMValueRef *pieces = ARENA_NEW(&lowering->job->arena, LLVMValueRef, count);
    for (unsigned n = 0; n < count; n++) {
        for (unsigned i = 0, position = n * piece.length; i < piece.length; i++, position++) {
            int index = position < total ? LLVMGetMaskValue(shuffle, position) : -1;
            unsigned lane = index % operand_length;
            piece.sources[i] =
                index < 0 ? -1 : (int)(index / operand_length * piece.per_operand + lane / piece.length);
            piece.lanes[i] = (int)(lane % piece.length);
        }
        pieces[n] = build_piece(lowering, &piece);
    }
    return lowering_cast(lowering, registers_join(lowering, pieces, count, total), LLVMTypeOf(shuffle));
}

/* The back end has good code for a splat, for an aligned part of a vector, and for a concatenation. */
static bool is_simple(LLVMValueRef shuffle)
{
    int total = (int)type_length(LLVMTypeOf(shuffle)), first = LLVMGetMaskValue(shuffle, 0);
    bool is_splat = first == 0, is_part = first >= 0 && first % total == 0;
    for (int i = 1; i < total; i++) {
        int index = LLVMGetMaskValue(shuffle, i);
        is_splat &= index <= 0;
        is_part &= index < 0 || index == first + i;
    }
    return is_splat || is_part;
}

static bool needs_tables(const struct lowering *lowering, LLVMValueRef instruction)
{
    LLVMTypeRef type = LLVMTypeOf(instruction);
    if (!LLVMIsAShuffleVectorInst(instruction) || !type_is(type, LLVMVectorTypeKind))
        return false;
    unsigned bits = lowering_element_bits(lowering, type);
    return bits >= 8 && bits <= 64 && is_power_of_two(bits) && !is_simple(instruction) &&
           (lowering_needs_sve(lowering, type) ||
            lowering_needs_sve(lowering, LLVMTypeOf(LLVMGetOperand(instruction, 0))));
}

void aarch64_lower_shuffles(struct job *job)
{
    struct lowering lowering = {job, LLVMCreateBuilderInContext(job->context)};
    FOR_EACH_FUNCTION (function, job->ir)
        FOR_EACH_BLOCK (block, function)
            FOR_EACH_INSTRUCTION (instruction, block) {
                LLVMPositionBuilderBefore(lowering.builder, instruction);
                if (ir_callee(instruction) && ir_name_starts(ir_callee(instruction), PERMUTE_PREFIX))
                    ir_replace(instruction, build_permutation(&lowering, instruction));
                else if (needs_tables(&lowering, instruction))
                    ir_replace(instruction, build_shuffle(&lowering, instruction));
            }
    LLVMDisposeBuilder(lowering.builder);
}
