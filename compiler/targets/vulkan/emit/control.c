/* Translates a function step by step, as structure.c has arranged it.
 *
 * A phi is a variable, which each edge stores and its block loads. So is a value that is used where SPIR-V
 * cannot tell that it has been computed: after its loop, or under another flag. Drivers turn all these back
 * into registers. */
#include "compiler/targets/vulkan/emit/emitter.h"

#include <string.h>

/* An open selection or loop. */
struct frame {
    uint32_t merge;
    uint32_t other;        /* the `else` of a selection, or the continue target of a loop */
    uint32_t header;       /* of a loop */
    uint32_t break_target; /* the merge block of the innermost loop */
};

struct control {
    struct emitter *emitter;
    LLVMValueRef function;
    struct map phis; /* from a phi to the ids of its variables */
    ARRAY(struct frame) frames;
    bool is_open; /* The current SPIR-V block has no terminator yet. */
};

/* ---- Variables ---- */

/* Whether an instruction's block is sure to have run before a step, as SPIR-V sees it. */
static bool is_in_scope(const struct emitter *emitter, LLVMValueRef instruction, size_t step)
{
    const struct structure *structure = &emitter->structure;
    struct scope scope =
        structure->scopes[cfg_find(&structure->cfg, LLVMGetInstructionParent(instruction))->index];
    return scope.first <= step && step < scope.end;
}

static bool is_used_out_of_scope(const struct emitter *emitter, LLVMValueRef instruction)
{
    const struct structure *structure = &emitter->structure;
    FOR_EACH_USE (use, instruction) {
        LLVMValueRef user = LLVMGetUser(use);
        unsigned count = LLVMIsAPHINode(user) ? LLVMCountIncoming(user) : 1;
        for (unsigned i = 0; i < count; i++) {
            if (LLVMIsAPHINode(user) && LLVMGetOperandUse(user, i) != use)
                continue;
            const struct cfg_block *block =
                cfg_find(&structure->cfg, LLVMIsAPHINode(user) ? LLVMGetIncomingBlock(user, i)
                                                               : LLVMGetInstructionParent(user));
            if (block && !is_in_scope(emitter, instruction, structure->scopes[block->index].first))
                return true;
        }
    }
    return false;
}

/* A variable starts as zero. NVIDIA's driver may give a variable that is undefined on one path the register
 * of a value that this path still needs. */
static uint32_t new_variable(struct emitter *emitter, LLVMTypeRef type)
{
    uint32_t zero = emitter_number(emitter, type, 0);
    uint32_t pointer = emitter_pointer_type(emitter, SpvStorageClassFunction, emitter_type(emitter, type));
    return writer_define(&emitter->writer, SECTION_VARIABLES, SpvOpVariable, pointer,
                         WORDS(SpvStorageClassFunction, zero));
}

/* The pointer to an element is held as its index. */
static const part_list *held_parts(struct emitter *emitter, LLVMValueRef value)
{
    bool is_index = ir_callee(value) && ir_name_starts(ir_callee(value), VULKAN_ELEMENT);
    return emitter_parts_of(emitter, is_index ? emitter->vulkan->i32 : LLVMTypeOf(value));
}

static const uint32_t *variables_for(struct emitter *emitter, struct map *known, LLVMValueRef value)
{
    uint32_t *variables = map_get(known, value);
    if (variables)
        return variables;
    const part_list *parts = held_parts(emitter, value);
    variables = emitter_new_ids(emitter, parts->count);
    for (size_t i = 0; i < parts->count; i++)
        variables[i] = new_variable(emitter, parts->items[i].type);
    map_put(known, value, variables);
    return variables;
}

static void store(struct emitter *emitter, struct map *known, LLVMValueRef value, const uint32_t *ids)
{
    const uint32_t *variables = variables_for(emitter, known, value);
    for (size_t i = 0; i < held_parts(emitter, value)->count; i++)
        emit_effect(emitter, SpvOpStore, WORDS(variables[i], ids[i]));
}

static const uint32_t *load(struct emitter *emitter, struct map *known, LLVMValueRef value)
{
    const uint32_t *variables = variables_for(emitter, known, value);
    const part_list *parts = held_parts(emitter, value);
    uint32_t *ids = emitter_new_ids(emitter, parts->count);
    for (size_t i = 0; i < parts->count; i++)
        ids[i] = emit(emitter, SpvOpLoad, emitter_type(emitter, parts->items[i].type), WORDS(variables[i]));
    return ids;
}

const uint32_t *emitter_computed_value(struct emitter *emitter, LLVMValueRef value)
{
    if (map_get(&emitter->variables, value) && !is_in_scope(emitter, value, emitter->step))
        return load(emitter, &emitter->variables, value);
    return map_get(&emitter->values, value);
}

static void set_flag(struct emitter *emitter, struct label *label, bool value)
{
    if (!label->has_flag)
        return;
    if (!label->variable)
        label->variable = new_variable(emitter, emitter->vulkan->i1);
    emit_effect(emitter, SpvOpStore,
                WORDS(label->variable, emitter_number(emitter, emitter->vulkan->i1, value)));
}

/* ---- Blocks ---- */

static void emit_block(struct control *control, LLVMBasicBlockRef block)
{
    struct emitter *emitter = control->emitter;
    FOR_EACH_INSTRUCTION (instruction, block) {
        if (LLVMIsATerminatorInst(instruction))
            break;
        const uint32_t *ids = LLVMIsAPHINode(instruction) ? load(emitter, &control->phis, instruction)
                                                          : emitter_instruction(emitter, instruction);
        if (!ids)
            continue;
        map_put(&emitter->values, instruction, (void *)ids);
        if (is_used_out_of_scope(emitter, instruction))
            store(emitter, &emitter->variables, instruction, ids);
    }
}

static void emit_edge(struct control *control, const struct step *step)
{
    struct emitter *emitter = control->emitter;
    FOR_EACH_PHI (phi, step->target->ir) {
        unsigned index = 0;
        while (LLVMGetIncomingBlock(phi, index) != step->block->ir)
            index++;
        if (!LLVMIsUndef(LLVMGetIncomingValue(phi, index)))
            store(emitter, &control->phis, phi, emitter_value(emitter, LLVMGetIncomingValue(phi, index)));
    }
    set_flag(emitter, step->label, true);
}

/* `terminator` may also be an `unreachable`, or NULL. */
static void leave_function(struct control *control, LLVMValueRef terminator)
{
    LLVMTypeRef type = LLVMGetReturnType(LLVMGlobalGetValueType(control->function));
    LLVMValueRef value = NULL;
    if (LLVMGetTypeKind(type) != LLVMVoidTypeKind)
        value = LLVMIsAReturnInst(terminator) ? LLVMGetOperand(terminator, 0) : LLVMConstNull(type);
    emitter_return(control->emitter, value);
    control->is_open = false;
}

/* ---- Selections and loops ---- */

static void branch_to(struct control *control, uint32_t label)
{
    if (control->is_open)
        emit_effect(control->emitter, SpvOpBranch, WORDS(label));
    control->is_open = false;
}

static void start_block(struct control *control, uint32_t label)
{
    emit_effect(control->emitter, SpvOpLabel, WORDS(label));
    control->is_open = true;
}

static struct frame *innermost(const struct control *control)
{
    return &control->frames.items[control->frames.count - 1];
}

static void start_selection(struct control *control, const struct step *step, uint32_t condition)
{
    struct emitter *emitter = control->emitter;
    struct writer *writer = &emitter->writer;
    uint32_t first = writer_new_id(writer), merge = writer_new_id(writer),
             other = step->has_else ? writer_new_id(writer) : merge;
    uint32_t break_target = innermost(control)->break_target;
    ARRAY_PUSH(emitter->arena, control->frames, ((struct frame){merge, other, .break_target = break_target}));
    emit_effect(emitter, SpvOpSelectionMerge, WORDS(merge, SpvSelectionControlMaskNone));
    emit_effect(emitter, SpvOpBranchConditional,
                step->is_negated ? WORDS(condition, other, first) : WORDS(condition, first, other));
    start_block(control, first);
}

static bool forbids_unrolling(LLVMValueRef latch)
{
    static const char name[] = "llvm.loop.unroll.disable";
    LLVMValueRef hints = LLVMGetMetadata(latch, ir_metadata_kind(latch, "llvm.loop"));
    for (int i = 1; hints && i < LLVMGetNumOperands(hints); i++) {
        LLVMValueRef hint = LLVMGetOperand(hints, i);
        unsigned length = 0;
        const char *text = hint && LLVMGetNumOperands(hint) && LLVMGetOperand(hint, 0)
                               ? LLVMGetMDString(LLVMGetOperand(hint, 0), &length)
                               : NULL;
        if (text && length == strlen(name) && !memcmp(text, name, length))
            return true;
    }
    return false;
}

static void start_loop(struct control *control, const struct cfg_block *header)
{
    struct emitter *emitter = control->emitter;
    struct writer *writer = &emitter->writer;
    uint32_t start = writer_new_id(writer), body = writer_new_id(writer);
    uint32_t again = writer_new_id(writer), merge = writer_new_id(writer), hint = SpvLoopControlMaskNone;
    for (size_t i = 0; i < header->edges[CFG_BACKWARD].count; i++) {
        const struct cfg_block *source = header->edges[CFG_BACKWARD].items[i];
        if (cfg_dominates(header, source) && forbids_unrolling(LLVMGetBasicBlockTerminator(source->ir)))
            hint = SpvLoopControlDontUnrollMask;
    }
    ARRAY_PUSH(emitter->arena, control->frames, ((struct frame){merge, again, start, merge}));
    branch_to(control, start);
    start_block(control, start);
    emit_effect(emitter, SpvOpLoopMerge, WORDS(merge, again, hint));
    branch_to(control, body);
    start_block(control, body);
    emitter->vulkan->facts->has_loop = true;
}

static void end_construct(struct control *control)
{
    struct frame frame = *innermost(control);
    control->frames.count--;
    if (frame.header) {
        branch_to(control, frame.other);
        start_block(control, frame.other);
    }
    branch_to(control, frame.header ? frame.header : frame.merge);
    start_block(control, frame.merge);
}

static void emit_step(struct control *control, const struct step *step)
{
    struct emitter *emitter = control->emitter;
    LLVMValueRef terminator = step->block ? LLVMGetBasicBlockTerminator(step->block->ir) : NULL;
    switch (step->kind) {
    case STEP_BLOCK:  emit_block(control, step->block->ir); break;
    case STEP_RETURN: leave_function(control, terminator); break;
    case STEP_EDGE:   emit_edge(control, step); break;
    case STEP_CLEAR:  set_flag(emitter, step->label, false); break;
    case STEP_IF_BRANCHES:
        start_selection(control, step, emitter_value(emitter, LLVMGetCondition(terminator))[0]);
        break;
    case STEP_IF_FLAG:
        start_selection(control, step,
                        emit(emitter, SpvOpLoad, emitter_type(emitter, emitter->vulkan->i1),
                             WORDS(step->label->variable)));
        break;
    case STEP_ELSE:
        branch_to(control, innermost(control)->merge);
        start_block(control, innermost(control)->other);
        break;
    case STEP_LOOP:     start_loop(control, step->block); break;
    case STEP_BREAK:    branch_to(control, innermost(control)->break_target); break;
    case STEP_END_IF:
    case STEP_END_LOOP: end_construct(control); break;
    }
}

void emitter_function(struct emitter *emitter, LLVMValueRef function)
{
    struct control control = {emitter, function, .phis.arena = emitter->arena, .is_open = true};
    ARRAY_PUSH(emitter->arena, control.frames, (struct frame){0});
    emitter->values = emitter->variables = (struct map){.arena = emitter->arena};
    structure_build(&emitter->structure, emitter->arena, function);
    emitter_signature(emitter, function);
    for (emitter->step = 0; emitter->step < emitter->structure.steps.count; emitter->step++)
        emit_step(&control, &emitter->structure.steps.items[emitter->step]);
    if (control.is_open)
        leave_function(&control, NULL);
    writer_end_function(&emitter->writer);
}
