/* Looks up SPIR-V's numbers, first among those that are newer than the oldest supported SPIR-V headers, and
 * then in tables that the build makes from the installed headers. */
#define SPV_ENABLE_UTILITY_CODE
#include "compiler/spirv/grammar.h"

#include "base/common.h"

/* The header defines this function inline, so one file must ask for its external definition. */
extern inline __typeof__(SpvHasResultAndType) SpvHasResultAndType;

struct name {
    uint32_t number;
    const char *text;
};

static const struct newer_opcode {
    uint32_t opcode;
    enum instruction_form form;
    const char *name;
} newer_opcodes[] = {
    {OP_TYPE_COOPERATIVE_MATRIX, FORM_RESULT, "TypeCooperativeMatrixKHR"},
    {OP_COOPERATIVE_MATRIX_LOAD, FORM_TYPE_AND_RESULT, "CooperativeMatrixLoadKHR"},
    {OP_COOPERATIVE_MATRIX_STORE, FORM_NO_RESULT, "CooperativeMatrixStoreKHR"},
    {OP_COOPERATIVE_MATRIX_MUL_ADD, FORM_TYPE_AND_RESULT, "CooperativeMatrixMulAddKHR"},
    {OP_COOPERATIVE_MATRIX_LENGTH, FORM_TYPE_AND_RESULT, "CooperativeMatrixLengthKHR"},
    {OP_CONVERT_F_TO_BF16, FORM_TYPE_AND_RESULT, "ConvertFToBF16INTEL"},
    {OP_CONVERT_BF16_TO_F, FORM_TYPE_AND_RESULT, "ConvertBF16ToFINTEL"},
};

static const struct name opcodes[] = {
#include "spirv_names/Op.inc"
};

/* The numbered capabilities are not supported. Compilers emit them in kernels, so refusals must name them. */
static const struct name capabilities[] = {
    {CAPABILITY_BFLOAT16_CONVERSION, "BFloat16ConversionINTEL"},
    {CAPABILITY_BFLOAT16_TYPE, "BFloat16TypeKHR"},
    {CAPABILITY_BFLOAT16_COOPERATIVE_MATRIX, "BFloat16CooperativeMatrixKHR"},
    {CAPABILITY_COOPERATIVE_MATRIX, "CooperativeMatrixKHR"},
    {4212, "Float8EXT"},
    {4473, "UntypedPointersKHR"},
    {5112, "Int4TypeINTEL"},
    {5117, "BFloat16DotProductKHR"},
    {6030, "FMAKHR"},
    {6144, "ArithmeticFenceEXT"},
    {6169, "FPMaxErrorINTEL"},
    {6187, "GlobalVariableHostAccessINTEL"},
    {6220, "SubgroupBufferPrefetchINTEL"},
    {6228, "Subgroup2DBlockIOINTEL"},
    {6236, "SubgroupMatrixMultiplyAccumulateINTEL"},
    {6241, "TernaryBitwiseFunctionINTEL"},
    {6257, "PredicatedIOINTEL"},
    {6265, "RoundedDivideSqrtINTEL"},
    {6425, "TensorFloat32RoundingINTEL"},
    {6427, "MaskedGatherScatterINTEL"},
    {6441, "CacheControlsINTEL"},
    {6460, "RegisterLimitsINTEL"},
    {6528, "BindlessImagesINTEL"},
#include "spirv_names/Capability.inc"
};

static const struct name execution_modes[] = {
#include "spirv_names/ExecutionMode.inc"
};

static const struct newer_opcode *find_newer(uint32_t opcode)
{
    for (size_t i = 0; i < COUNT_OF(newer_opcodes); i++)
        if (newer_opcodes[i].opcode == opcode)
            return &newer_opcodes[i];
    return NULL;
}

static const char *find_name(const struct name *names, size_t count, uint32_t number)
{
    for (size_t i = 0; i < count; i++)
        if (names[i].number == number)
            return names[i].text;
    return NULL;
}

enum instruction_form spirv_instruction_form(uint32_t opcode)
{
    bool has_result, has_type;
    SpvHasResultAndType(opcode, &has_result, &has_type);
    if (has_result)
        return has_type ? FORM_TYPE_AND_RESULT : FORM_RESULT;
    const struct newer_opcode *newer = find_newer(opcode);
    return newer ? newer->form : FORM_NO_RESULT;
}

const char *spirv_opcode_name(uint32_t opcode)
{
    const struct newer_opcode *newer = find_newer(opcode);
    return newer ? newer->name : find_name(opcodes, COUNT_OF(opcodes), opcode);
}

const char *spirv_capability_name(uint32_t capability)
{
    return find_name(capabilities, COUNT_OF(capabilities), capability);
}

const char *spirv_execution_mode_name(uint32_t mode)
{
    return find_name(execution_modes, COUNT_OF(execution_modes), mode);
}
