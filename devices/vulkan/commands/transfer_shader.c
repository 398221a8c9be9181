/* Each invocation of the transfer shader moves one unit of 1, 4 or 16 bytes:
 *
 *     if (id < count) {
 *         x = id % width * unit, y = id / width % rows, z = id / width / rows;
 *         to[z * to_slice + y * to_row + x] = from[z * from_slice + y * from_row + (x & from_mask)];
 *     } */
#include "devices/vulkan/commands/transfer_shader.h"

#include "devices/common/region.h"
#include "devices/vulkan/code/assembly.h"
#include "devices/vulkan/code/pipeline.h"

/* Every device allows this many threads in a workgroup, and enough workgroups for this many units. */
enum { THREADS = 128, MAX_UNITS = 1 << 22 };

static const uint32_t unit_sizes[TRANSFER_SHADERS] = {16, 4, 1};

/* The push constants, which the shader reads as four vectors. */
struct transfer_parameters {
    uint64_t starts[2], row_pitches[2], slice_pitches[2]; /* Each has the source's, and then the target's. */
    uint32_t count, width, rows, from_mask;
};

/* The ids of the shader. */
enum {
    MAIN = 1,
    VOID,
    FUNCTION,
    BOOL,
    UCHAR,
    UINT,
    ULONG,
    UINT2,
    UINT3,
    UINT4,
    ULONG2,
    PUSH,
    PUSH_POINTER,
    PAIR_FIELD,
    SIZES_FIELD,
    INPUT_POINTER,
    UNIT_POINTER,
    PUSHED,
    INVOCATION,
    INDEX0,
    INDEX1,
    INDEX2,
    INDEX3,
    UNIT_SIZE,
    START,
    FIELD0,
    FIELD1,
    FIELD2,
    FIELD3,
    STARTS,
    ROW_PITCHES,
    SLICE_PITCHES,
    SIZES,
    COUNT,
    WIDTH,
    ROWS,
    MASK,
    IDS,
    ID,
    IS_INSIDE,
    BODY,
    COLUMN,
    X,
    MASKED_X,
    ROW,
    Y,
    Z,
    XS,
    YS,
    ZS,
    WIDE_XS,
    WIDE_YS,
    WIDE_ZS,
    ROW_OFFSETS,
    SLICE_OFFSETS,
    IN_SLICE,
    OFFSETS,
    ADDRESSES,
    FROM,
    TO,
    FROM_POINTER,
    TO_POINTER,
    VALUE,
    END,
    ID_BOUND,
};

// NOLINTNEXTLINE(readability-function-size): The function is one table.
static VkResult create_pipeline(struct adapter *adapter, uint32_t unit_size, VkPipeline *pipeline)
{
    const uint32_t unit = unit_size == 1 ? UCHAR : unit_size == 4 ? UINT : UINT4;
    /* clang-format off */
    const uint32_t words[] = {
        ASSEMBLY_HEADER(ID_BOUND),
        OP(Capability, SpvCapabilityInt8),
        OP(Capability, SpvCapabilityStorageBuffer8BitAccess),
        ASSEMBLY_ENTRY(MAIN, PUSHED, INVOCATION, THREADS),
        OP(Decorate, PUSH, SpvDecorationBlock),
        OP(MemberDecorate, PUSH, 0, SpvDecorationOffset, offsetof(struct transfer_parameters, starts)),
        OP(MemberDecorate, PUSH, 1, SpvDecorationOffset, offsetof(struct transfer_parameters, row_pitches)),
        OP(MemberDecorate, PUSH, 2, SpvDecorationOffset, offsetof(struct transfer_parameters, slice_pitches)),
        OP(MemberDecorate, PUSH, 3, SpvDecorationOffset, offsetof(struct transfer_parameters, count)),
        OP(TypeVoid, VOID),
        OP(TypeFunction, FUNCTION, VOID),
        OP(TypeBool, BOOL),
        OP(TypeInt, UCHAR, 8, 0),
        OP(TypeInt, UINT, 32, 0),
        OP(TypeInt, ULONG, 64, 0),
        OP(TypeVector, UINT2, UINT, 2),
        OP(TypeVector, UINT3, UINT, 3),
        OP(TypeVector, UINT4, UINT, 4),
        OP(TypeVector, ULONG2, ULONG, 2),
        OP(TypeStruct, PUSH, ULONG2, ULONG2, ULONG2, UINT4),
        OP(TypePointer, PUSH_POINTER, SpvStorageClassPushConstant, PUSH),
        OP(TypePointer, PAIR_FIELD, SpvStorageClassPushConstant, ULONG2),
        OP(TypePointer, SIZES_FIELD, SpvStorageClassPushConstant, UINT4),
        OP(TypePointer, INPUT_POINTER, SpvStorageClassInput, UINT3),
        OP(TypePointer, UNIT_POINTER, SpvStorageClassPhysicalStorageBuffer, unit),
        OP(Variable, PUSH_POINTER, PUSHED, SpvStorageClassPushConstant),
        OP(Variable, INPUT_POINTER, INVOCATION, SpvStorageClassInput),
        OP(Constant, UINT, INDEX0, 0),
        OP(Constant, UINT, INDEX1, 1),
        OP(Constant, UINT, INDEX2, 2),
        OP(Constant, UINT, INDEX3, 3),
        OP(Constant, UINT, UNIT_SIZE, unit_size),

        OP(Function, VOID, MAIN, SpvFunctionControlMaskNone, FUNCTION),
        OP(Label, START),
        OP(AccessChain, PAIR_FIELD, FIELD0, PUSHED, INDEX0),
        OP(AccessChain, PAIR_FIELD, FIELD1, PUSHED, INDEX1),
        OP(AccessChain, PAIR_FIELD, FIELD2, PUSHED, INDEX2),
        OP(AccessChain, SIZES_FIELD, FIELD3, PUSHED, INDEX3),
        OP(Load, ULONG2, STARTS, FIELD0),
        OP(Load, ULONG2, ROW_PITCHES, FIELD1),
        OP(Load, ULONG2, SLICE_PITCHES, FIELD2),
        OP(Load, UINT4, SIZES, FIELD3),
        OP(CompositeExtract, UINT, COUNT, SIZES, 0),
        OP(CompositeExtract, UINT, WIDTH, SIZES, 1),
        OP(CompositeExtract, UINT, ROWS, SIZES, 2),
        OP(CompositeExtract, UINT, MASK, SIZES, 3),
        OP(Load, UINT3, IDS, INVOCATION),
        OP(CompositeExtract, UINT, ID, IDS, 0),
        OP(ULessThan, BOOL, IS_INSIDE, ID, COUNT),
        OP(SelectionMerge, END, SpvSelectionControlMaskNone),
        OP(BranchConditional, IS_INSIDE, BODY, END),

        OP(Label, BODY),
        OP(UMod, UINT, COLUMN, ID, WIDTH),
        OP(IMul, UINT, X, COLUMN, UNIT_SIZE),
        OP(BitwiseAnd, UINT, MASKED_X, X, MASK),
        OP(UDiv, UINT, ROW, ID, WIDTH),
        OP(UMod, UINT, Y, ROW, ROWS),
        OP(UDiv, UINT, Z, ROW, ROWS),
        OP(CompositeConstruct, UINT2, XS, MASKED_X, X),
        OP(CompositeConstruct, UINT2, YS, Y, Y),
        OP(CompositeConstruct, UINT2, ZS, Z, Z),
        OP(UConvert, ULONG2, WIDE_XS, XS),
        OP(UConvert, ULONG2, WIDE_YS, YS),
        OP(UConvert, ULONG2, WIDE_ZS, ZS),
        OP(IMul, ULONG2, ROW_OFFSETS, WIDE_YS, ROW_PITCHES),
        OP(IMul, ULONG2, SLICE_OFFSETS, WIDE_ZS, SLICE_PITCHES),
        OP(IAdd, ULONG2, IN_SLICE, ROW_OFFSETS, WIDE_XS),
        OP(IAdd, ULONG2, OFFSETS, SLICE_OFFSETS, IN_SLICE),
        OP(IAdd, ULONG2, ADDRESSES, STARTS, OFFSETS),
        OP(CompositeExtract, ULONG, FROM, ADDRESSES, 0),
        OP(CompositeExtract, ULONG, TO, ADDRESSES, 1),
        OP(ConvertUToPtr, UNIT_POINTER, FROM_POINTER, FROM),
        OP(ConvertUToPtr, UNIT_POINTER, TO_POINTER, TO),
        OP(Load, unit, VALUE, FROM_POINTER, SpvMemoryAccessAlignedMask, unit_size),
        OP(Store, TO_POINTER, VALUE, SpvMemoryAccessAlignedMask, unit_size),
        OP(Branch, END),

        OP(Label, END),
        BARE_OP(Return),
        BARE_OP(FunctionEnd),
    };
    /* clang-format on */
    return pipeline_create(
        adapter, &(struct pipeline_source){words, sizeof words, .entry = ASSEMBLY_ENTRY_NAME}, pipeline);
}

static VkResult ensure_pipeline(struct adapter *adapter, size_t index)
{
    if (adapter->transfer_shaders[index])
        return VK_SUCCESS;
    mutex_lock(&adapter->transfer_lock);
    VkPipeline pipeline = adapter->transfer_shaders[index];
    VkResult result = pipeline ? VK_SUCCESS : create_pipeline(adapter, unit_sizes[index], &pipeline);
    if (!result)
        adapter->transfer_shaders[index] = pipeline;
    mutex_unlock(&adapter->transfer_lock);
    return result;
}

/* Returns the index of the widest unit that keeps every access aligned. */
static size_t choose_unit(const struct copy_op *copy, uint64_t from, uint64_t to)
{
    uint64_t bits = from | to | copy->size[0];
    if (copy->size[1] > 1)
        bits |= copy->from.row_pitch | copy->to.row_pitch;
    if (copy->size[2] > 1)
        bits |= copy->from.slice_pitch | copy->to.slice_pitch;
    size_t index = 0;
    while (bits % unit_sizes[index])
        index++;
    return index;
}

/* A row that is split at all is split at multiples of the pattern's size. */
VkResult transfer_shader_encode(struct encoder *encoder, const struct copy_op *copy, uint64_t from,
                                uint64_t to, bool is_fill)
{
    size_t index = choose_unit(copy, from, to);
    uint32_t unit = unit_sizes[index];
    VK_TRY(ensure_pipeline(encoder->adapter, index));
    encoder_start_op(encoder, VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT);

    struct region_chunks chunks = region_split(copy, (uint64_t)MAX_UNITS * unit);
    for (uint64_t i = 0; i < chunks.count; i++) {
        struct copy_op chunk = region_chunk(&chunks, i);
        struct transfer_parameters parameters = {
            .starts = {is_fill ? from : from + chunk.from.offset - copy->from.offset,
                       to + chunk.to.offset - copy->to.offset},
            .row_pitches = {is_fill ? 0 : chunk.from.row_pitch, chunk.to.row_pitch},
            .slice_pitches = {is_fill ? 0 : chunk.from.slice_pitch, chunk.to.slice_pitch},
            .count = region_bytes(chunk.size) / unit,
            .width = chunk.size[0] / unit,
            .rows = chunk.size[1],
            .from_mask = is_fill ? TRANSFER_PATTERN_SIZE - 1 : UINT32_MAX,
        };
        encoder_dispatch(encoder, encoder->adapter->transfer_shaders[index], &parameters, sizeof parameters,
                         (const uint64_t[]){divide_up(parameters.count, THREADS), 1, 1});
    }
    return VK_SUCCESS;
}
