/* Emits phis as variables, which mem2reg turns back into phis of the linearised control flow. */
#include "compiler/simd/emit/emit.h"

/* Each phi has an array of variables: a base for each row, a guard and a vector. An affine phi uses only
 * the bases, a varying one only the vector, and a guarded one all. Unused slots are NULL. */
enum { SLOT_GUARD = SIMD_MAX_ROWS, SLOT_VECTOR, SLOT_COUNT };

void phis_reset(struct emitter *emitter, LLVMBasicBlockRef block)
{
    struct simd *simd = emitter->simd;
    FOR_EACH_PHI (phi, block) {
        struct shape shape = shape_of(emitter->analysis, phi);
        LLVMValueRef *variables = ARENA_NEW(simd->arena, LLVMValueRef, SLOT_COUNT);
        map_put(&emitter->phis, phi, variables);
        for (unsigned row = 0; shape.kind != SHAPE_VARYING && row < row_count(emitter, shape); row++)
            variables[row] = simd_variable(simd, base_type(emitter, phi));
        if (shape.kind == SHAPE_GUARDED_AFFINE)
            variables[SLOT_GUARD] = simd_variable(simd, simd->i1);
        if (shape.kind != SHAPE_AFFINE)
            variables[SLOT_VECTOR] = simd_variable(simd, widen_type(emitter, LLVMTypeOf(phi)));
        for (unsigned slot = 0; slot < SLOT_COUNT; slot++) {
            LLVMTypeRef type = variables[slot] ? LLVMGetAllocatedType(variables[slot]) : NULL;
            if (type)
                LLVMBuildStore(emitter->builder,
                               slot == SLOT_GUARD ? LLVMConstNull(type) : LLVMGetPoison(type),
                               variables[slot]);
        }
    }
}

bool phis_outgrow_registers(const struct emitter *emitter, LLVMBasicBlockRef block)
{
    const struct simd *simd = emitter->simd;
    uint64_t registers = 0;
    FOR_EACH_PHI (phi, block) {
        if (shape_of(emitter->analysis, phi).kind == SHAPE_VARYING)
            registers += divide_up(LLVMSizeOfTypeInBits(simd->data, widen_type(emitter, LLVMTypeOf(phi))),
                                   simd->machine.vector_bits);
    }
    return registers > simd->machine.registers;
}

static LLVMValueRef input_for(struct emitter *emitter, LLVMValueRef input, unsigned slot)
{
    if (slot == SLOT_VECTOR)
        return vector_of(emitter, input);
    const struct value *value = value_of(emitter, input);
    if (slot != SLOT_GUARD)
        return value->bases[slot];
    return value->guard ? value->guard : simd_constant(emitter->simd->i1, 1);
}

void phis_write(struct emitter *emitter, LLVMBasicBlockRef from, LLVMBasicBlockRef to, LLVMValueRef mask)
{
    FOR_EACH_PHI (phi, to) {
        unsigned edge = 0;
        while (LLVMGetIncomingBlock(phi, edge) != from)
            edge++;
        LLVMValueRef input = LLVMGetIncomingValue(phi, edge), *variables = map_get(&emitter->phis, phi);
        for (unsigned slot = 0; slot < SLOT_COUNT && !LLVMIsPoison(input); slot++) {
            if (!variables[slot])
                continue;
            LLVMValueRef value = LLVMIsUndef(input) ? LLVMConstNull(LLVMGetAllocatedType(variables[slot]))
                                                    : input_for(emitter, input, slot);
            if (mask)
                value = build_blend(emitter, slot == SLOT_VECTOR ? mask : mask_any(emitter, mask), value,
                                    simd_read(emitter->simd, variables[slot]));
            LLVMBuildStore(emitter->builder, value, variables[slot]);
        }
    }
}

void phi_read(struct emitter *emitter, LLVMValueRef phi)
{
    struct value *value = value_define(emitter, phi);
    const LLVMValueRef *variables = map_get(&emitter->phis, phi);
    for (unsigned row = 0; row < SIMD_MAX_ROWS; row++)
        if (variables[row])
            value->bases[row] = simd_read(emitter->simd, variables[row]);
    if (variables[SLOT_GUARD])
        value->guard = simd_read(emitter->simd, variables[SLOT_GUARD]);
    if (variables[SLOT_VECTOR])
        value->vector = simd_read(emitter->simd, variables[SLOT_VECTOR]);
    value_fill_rows(emitter, value);
}
