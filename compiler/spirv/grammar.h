/* The names of SPIR-V's opcodes, capabilities and execution modes, and the form of each instruction. */
#pragma once

#include <spirv/unified1/spirv.h>
#include <stdbool.h>
#include <stdint.h>

/* These numbers are missing from the oldest SPIR-V headers with which Weft builds. grammar.c names them. */
enum {
    OP_TYPE_COOPERATIVE_MATRIX = 4456,
    OP_COOPERATIVE_MATRIX_LOAD = 4457,
    OP_COOPERATIVE_MATRIX_STORE = 4458,
    OP_COOPERATIVE_MATRIX_MUL_ADD = 4459,
    OP_COOPERATIVE_MATRIX_LENGTH = 4460,
    OP_CONVERT_F_TO_BF16 = 6116,
    OP_CONVERT_BF16_TO_F = 6117,
};

enum {
    CAPABILITY_BFLOAT16_TYPE = 5116,
    CAPABILITY_BFLOAT16_COOPERATIVE_MATRIX = 5118,
    CAPABILITY_COOPERATIVE_MATRIX = 6022,
    CAPABILITY_BFLOAT16_CONVERSION = 6115,
};

/* Which ids precede the operands of an instruction. */
enum instruction_form { FORM_NO_RESULT, FORM_RESULT, FORM_TYPE_AND_RESULT };

/* Returns FORM_NO_RESULT for an unknown opcode. */
enum instruction_form spirv_instruction_form(uint32_t opcode);

/* These functions return a name as the specification spells it, or NULL if the number is unknown. */
const char *spirv_opcode_name(uint32_t opcode);
const char *spirv_capability_name(uint32_t capability);
const char *spirv_execution_mode_name(uint32_t mode);
