/* Finds the shape of every value and the branches that diverge. Each depends on the other, so the analysis
 * starts from the optimistic assumption and sweeps the function until nothing changes. That ends because
 * every cycle passes through a phi, whose shape only becomes less precise, and a branch that diverges
 * stays so. */
#include "compiler/simd/analysis/shape.h"

static bool same_shape(struct shape a, struct shape b)
{
    return a.kind == b.kind && a.by_row == b.by_row && a.signed_exact == b.signed_exact &&
           a.unsigned_exact == b.unsigned_exact && a.exact_as_index == b.exact_as_index &&
           a.small == b.small && a.alignment == b.alignment && a.stride == b.stride;
}

/* Records the shape of a value, and returns whether that changed it. */
static bool set_shape(struct analysis *analysis, LLVMValueRef value, struct shape shape)
{
    struct shape *known = map_get(&analysis->shapes, value);
    if (!known) {
        known = ARENA_NEW(analysis->simd->arena, struct shape, 1);
        map_put(&analysis->shapes, value, known);
    }
    bool changed = !same_shape(*known, shape);
    *known = shape;
    return changed;
}

static struct shape made_varying(struct shape shape)
{
    return (struct shape){.kind = SHAPE_VARYING, .small = shape.small};
}

/* A phi has the join of its inputs' shapes if all active lanes arrive by the same edge in the same
 * iteration. That fails at the join of a divergent branch, and at the exit of a divergent loop. In LCSSA
 * form, every value that leaves a loop passes through a phi of its exit, so no other use needs this care.
 * An undefined input may be taken to have any shape. */
static struct shape shape_of_phi(const struct analysis *analysis, const struct flow_node *node,
                                 LLVMValueRef phi)
{
    struct shape shape = shape_of(analysis, phi);
    for (unsigned i = 0; i < LLVMCountIncoming(phi); i++)
        if (!LLVMIsUndef(LLVMGetIncomingValue(phi, i)))
            shape = shape_join(shape, shape_of(analysis, LLVMGetIncomingValue(phi, i)));
    if (shape.kind == SHAPE_UNKNOWN)
        shape.kind = SHAPE_AFFINE;
    return node->is_join || node->follows_divergent_loop ? made_varying(shape) : shape;
}

static bool sweep_block(struct analysis *analysis, const struct cfg_block *block)
{
    struct flow_node *node = flow_node_of(&analysis->flow, block);
    bool changed = false;
    FOR_EACH_INSTRUCTION (instruction, block->ir) {
        enum shape_rule rule = RULE_SAME;
        const struct shape *assumed = analysis->assumed ? map_get(analysis->assumed, instruction) : NULL;
        if (assumed)
            changed |= set_shape(analysis, instruction, *assumed);
        else if (LLVMIsAPHINode(instruction))
            changed |= set_shape(analysis, instruction, shape_of_phi(analysis, node, instruction));
        else if (!type_is(LLVMTypeOf(instruction), LLVMVoidTypeKind))
            changed |= set_shape(analysis, instruction, shape_transfer(analysis, instruction, &rule));
    }

    if (node->successor_count == 2 && !node->diverges &&
        !shape_is_uniform(shape_of(analysis, LLVMGetCondition(LLVMGetBasicBlockTerminator(block->ir))))) {
        flow_diverge(&analysis->flow, node);
        changed = true;
    }
    return changed;
}

bool layout_is_ragged(const struct simd *simd, unsigned axis)
{
    const struct simd_layout *layout = &simd->layout;
    if (layout->follows_runs)
        return false;
    if (!layout->linear)
        return simd_local_size_multiple(simd, layout->dimensions[axis]) <
               (axis ? layout->rows : layout->columns);

    uint64_t multiple = 1;
    for (unsigned dimension = 0; dimension < 3; dimension++)
        multiple *= simd_local_size_multiple(simd, dimension);
    return !axis && multiple < layout->width;
}

bool analysis_is_masked(const struct analysis *analysis, const struct flow_node *node)
{
    for (; node; node = node->dominator ? node->dominator : node->level->node)
        if (node->has_own_mask || (!node->dominator && node->level->loop && node->level->diverges))
            return true;
    return analysis->masked;
}

/* Passes the masks and argument shapes of a block's calls to the callees. A parameter is affine if every
 * call passes an affine value of the same stride, and otherwise varying. Guards are not passed on. */
static void pass_arguments(const struct analyses *analyses, const struct analysis *caller,
                           const struct cfg_block *block)
{
    FOR_EACH_INSTRUCTION (call, block->ir) {
        struct analysis *callee = ir_callee(call) ? map_get(&analyses->by_function, ir_callee(call)) : NULL;
        if (!callee)
            continue;
        callee->masked = callee->masked || analysis_is_masked(caller, flow_node_of(&caller->flow, block));
        for (unsigned i = 0; i < LLVMGetNumArgOperands(call); i++) {
            LLVMValueRef parameter = LLVMGetParam(callee->function, i);
            struct shape shape = shape_of(caller, LLVMGetOperand(call, i));
            set_shape(callee, parameter,
                      shape_join(shape_of(callee, parameter),
                                 shape.kind == SHAPE_AFFINE ? shape : made_varying(shape)));
        }
    }
}

/* Appends an empty analysis for a function, after those of all its callees. The front end's limit on
 * nested calls bounds the recursion. */
static bool collect(struct analyses *analyses, struct simd *simd, LLVMValueRef function)
{
    struct analysis *analysis = ARENA_NEW(simd->arena, struct analysis, 1);
    *analysis = (struct analysis){.simd = simd, .function = function, .shapes.arena = simd->arena};
    map_put(&analyses->by_function, function, analysis);
    if (!flow_build(&analysis->flow, simd->arena, function))
        return false;

    for (size_t i = 0; i < analysis->flow.cfg.blocks.count; i++) {
        FOR_EACH_INSTRUCTION (call, analysis->flow.cfg.blocks.items[i]->ir) {
            LLVMValueRef callee = ir_callee(call);
            if (callee && !LLVMIsDeclaration(callee) && !function_is_scalarised(callee) &&
                !map_get(&analyses->by_function, callee) && !collect(analyses, simd, callee))
                return false;
        }
    }
    ARRAY_PUSH(simd->arena, analyses->functions, analysis);
    return true;
}

bool analyses_build(struct analyses *analyses, struct simd *simd)
{
    return analyses_estimate(analyses, simd, NULL);
}

bool analyses_estimate(struct analyses *analyses, struct simd *simd, const struct map *assumed)
{
    *analyses = (struct analyses){.by_function.arena = simd->arena};
    if (!collect(analyses, simd, simd->kernel))
        return false;
    struct analysis **functions = analyses->functions.items;
    for (size_t i = 0, j = analyses->functions.count - 1; i < j; i++, j--) {
        struct analysis *swapped = functions[i];
        functions[i] = functions[j];
        functions[j] = swapped;
    }

    functions[0]->assumed = assumed;
    functions[0]->masked = layout_is_ragged(simd, 0) || layout_is_ragged(simd, 1);
    for (unsigned i = 0; i < LLVMCountParams(simd->kernel); i++)
        set_shape(functions[0], LLVMGetParam(simd->kernel, i),
                  (struct shape){.kind = SHAPE_AFFINE, .small = i == 0});
    for (size_t i = 0; i < analyses->functions.count; i++) {
        cfg_blocks blocks = functions[i]->flow.cfg.blocks;
        for (bool changed = true; changed;) {
            changed = false;
            for (size_t j = 0; j < blocks.count; j++)
                changed |= sweep_block(functions[i], blocks.items[j]);
        }
        for (size_t j = 0; j < blocks.count; j++)
            pass_arguments(analyses, functions[i], blocks.items[j]);
    }
    return true;
}
