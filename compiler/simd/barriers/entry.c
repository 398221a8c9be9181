/* Builds the cpu_entry: a loop over groups, and inside it loops over a group's vectors that call the
 * coroutine. It also records the memory that the device must provide for the code.
 *
 * In lockstep, each suspend point has its own loop over the vectors, with the coroutine inlined for that
 * point alone. Otherwise a round-robin scheduler runs: each vector remembers where it was suspended, and
 * those at a barrier resume only once no vector is suspended at a yield. If the kernel spins, the scheduler
 * returns after a number of passes, so that the device can run another group and resume this one later. */
#include "compiler/ir/llvm_ext.h"
#include "compiler/simd/barriers/coroutine.h"
#include "compiler/targets/cpu/cpu.h"

enum { VECTOR_FINISHED = -1, RESUME_AREA = 128 };

/* A group is suspended after this many passes over its vectors, of which one with a yield counts as several.
 * Passes between barriers count too, since a loop with a barrier may also wait for a suspended group. */
enum { PASSES_BEFORE_SUSPENSION = 1024, PASSES_PER_YIELD = 64 };

struct entry {
    struct simd *simd;
    struct coroutine coroutine;
    LLVMValueRef function, state, shared;
    LLVMValueRef arguments[COROUTINE_PARAMETER_COUNT];
    LLVMValueRef first_global_id[3];
    LLVMValueRef extents[3]; /* The group's size along the columns, the rows and the third axis. */
    uint64_t vector_size;    /* The bytes of state for one vector. */
    ARRAY(LLVMValueRef) calls;
    unsigned merged_groups;        /* How many groups share a vector. */
    LLVMValueRef remaining_groups; /* How many of those exist in the current one, or NULL if not merged. */
    LLVMBasicBlockRef end;         /* The block that returns. */

    LLVMValueRef vector;      /* A variable that counts the vectors of the group. */
    LLVMValueRef resume_slot; /* Where the current vector keeps the number of its suspend point. */
    /* Only the scheduler uses these. `is_released` says that vectors at a barrier may resume in this pass.
     * The last two are variables, which say whether some vector is at a yield, and at a barrier. */
    LLVMValueRef is_first_pass, is_released, any_yielded, any_waiting;
};

/* A counted loop that is being built. Its body runs at least once. */
struct loop {
    LLVMBasicBlockRef header; /* This is NULL if the body runs just once, and so needs no loop. */
    LLVMValueRef index, end;
    unsigned increment;
};

static struct loop loop_open(struct simd *simd, LLVMValueRef start, LLVMValueRef end, unsigned increment)
{
    int64_t count = 0;
    if (LLVMIsNull(start) && simd_is_constant(end, &count) && count <= increment)
        return (struct loop){.index = start};
    LLVMBasicBlockRef before = LLVMGetInsertBlock(simd->builder), header = simd_new_block(simd, "loop");
    LLVMBuildBr(simd->builder, header);
    LLVMPositionBuilderAtEnd(simd->builder, header);
    LLVMValueRef index = LLVMBuildPhi(simd->builder, simd->i64, "");
    LLVMAddIncoming(index, &start, &before, 1);
    return (struct loop){header, index, end, increment};
}

static void loop_close(struct simd *simd, struct loop loop)
{
    if (!loop.header)
        return;
    LLVMBasicBlockRef latch = LLVMGetInsertBlock(simd->builder), after = simd_new_block(simd, "");
    LLVMValueRef next = LLVMBuildNSWAdd(simd->builder, loop.index, simd_i64(simd, loop.increment), "");
    LLVMSetNUW(next, true);
    LLVMAddIncoming(loop.index, &next, &latch, 1);
    LLVMBuildCondBr(simd->builder, LLVMBuildICmp(simd->builder, LLVMIntULT, next, loop.end, ""), loop.header,
                    after);
    LLVMPositionBuilderAtEnd(simd->builder, after);
}

/* ---- The vectors of a group ---- */

/* Sets the coroutine's arguments for the vector that the loops have reached. */
static void set_position(struct entry *entry, const struct loop loops[3])
{
    struct simd *simd = entry->simd;
    LLVMBuilderRef builder = simd->builder;
    LLVMValueRef *arguments = entry->arguments;
    for (unsigned axis = 0; axis < 3; axis++) {
        unsigned dimension = simd->layout.dimensions[axis];
        arguments[COROUTINE_LOCAL_ID + dimension] = loops[axis].index;
        arguments[COROUTINE_GLOBAL_ID + dimension] =
            LLVMBuildAdd(builder, entry->first_global_id[dimension], loops[axis].index, "");
        if (axis < 2)
            arguments[COROUTINE_REMAINING_LANES + axis] = LLVMBuildTrunc(
                builder, LLVMBuildSub(builder, entry->extents[axis], loops[axis].index, ""), simd->i32, "");
    }
    if (entry->remaining_groups)
        arguments[COROUTINE_REMAINING_LANES + simd->merging.as_rows] = entry->remaining_groups;

    LLVMValueRef vector = simd_read(simd, entry->vector);
    LLVMBuildStore(builder, LLVMBuildNUWAdd(builder, vector, simd_i64(simd, 1), ""), entry->vector);
    arguments[COROUTINE_VECTOR] = LLVMBuildTrunc(builder, vector, simd->i32, "");
    uint64_t distance = entry->coroutine.suspend_points.count ? entry->vector_size : 0;
    LLVMValueRef state = simd_offset_pointer(
        simd, entry->state, LLVMBuildNUWMul(builder, vector, simd_i64(simd, (int64_t)distance), ""));
    arguments[COROUTINE_SAVED] = state;
    arguments[COROUTINE_PRIVATE] =
        simd_offset_pointer(simd, state, simd_i64(simd, (int64_t)entry->coroutine.saved_size));
    entry->resume_slot = simd_offset_pointer(
        simd, state, simd_i64(simd, (int64_t)(entry->coroutine.saved_size + entry->coroutine.private_size)));
}

static LLVMValueRef call_coroutine(struct entry *entry, LLVMValueRef resume)
{
    LLVMValueRef coroutine = entry->coroutine.function;
    entry->arguments[COROUTINE_RESUME] = resume;
    LLVMValueRef call = LLVMBuildCall2(entry->simd->builder, LLVMGlobalGetValueType(coroutine), coroutine,
                                       entry->arguments, COROUTINE_PARAMETER_COUNT, "");
    ARRAY_PUSH(entry->simd->arena, entry->calls, call);
    return call;
}

static void raise_flag(struct simd *simd, LLVMValueRef flag, LLVMValueRef condition)
{
    LLVMBuildStore(simd->builder, LLVMBuildOr(simd->builder, simd_read(simd, flag), condition, ""), flag);
}

/* Builds the scheduler's turn for one vector. Yields have higher numbers than barriers, and
 * VECTOR_FINISHED the lowest, so one comparison tells whether the vector may resume. */
static void resume_if_ready(struct entry *entry)
{
    struct simd *simd = entry->simd;
    LLVMBuilderRef builder = simd->builder;
    LLVMValueRef zero = simd_i32(simd, 0), last_barrier = simd_i32(simd, entry->coroutine.barrier_count);
    LLVMValueRef resume = LLVMBuildSelect(builder, entry->is_first_pass, zero,
                                          simd_load(simd, simd->i32, entry->resume_slot, 4), "");
    LLVMValueRef threshold =
        LLVMBuildSelect(builder, entry->is_released, simd_i32(simd, VECTOR_FINISHED), last_barrier, "");
    LLVMBasicBlockRef run = simd_new_block(simd, "run"), after = simd_new_block(simd, "");
    LLVMBuildCondBr(builder, LLVMBuildICmp(builder, LLVMIntSGT, resume, threshold, ""), run, after);

    LLVMPositionBuilderAtEnd(builder, run);
    LLVMValueRef next = call_coroutine(entry, resume);
    LLVMValueRef goes_on = LLVMBuildICmp(builder, LLVMIntNE, next, zero, "");
    simd_store(simd, LLVMBuildSelect(builder, goes_on, next, simd_i32(simd, VECTOR_FINISHED), ""),
               entry->resume_slot, 4);
    LLVMValueRef yielded = LLVMBuildICmp(builder, LLVMIntSGT, next, last_barrier, "");
    raise_flag(simd, entry->any_yielded, yielded);
    raise_flag(simd, entry->any_waiting, LLVMBuildXor(builder, goes_on, yielded, ""));
    LLVMBuildBr(builder, after);
    LLVMPositionBuilderAtEnd(builder, after);
}

/* Builds the loops over a group's vectors. Given a suspend point, they resume every vector from it, and
 * the result is the next one. Given NULL, they resume each vector that is ready from its own. */
static LLVMValueRef run_vectors(struct entry *entry, LLVMValueRef point)
{
    struct simd *simd = entry->simd;
    unsigned increments[3] = {simd->layout.columns, simd->layout.follows_runs ? 1 : simd->layout.rows, 1};
    struct loop loops[3];
    LLVMBuildStore(simd->builder, simd_i64(simd, 0), entry->vector);
    for (unsigned axis = 3; axis-- > 0;)
        loops[axis] = loop_open(simd, simd_i64(simd, 0), entry->extents[axis], increments[axis]);
    set_position(entry, loops);
    LLVMValueRef next = point ? call_coroutine(entry, point) : NULL;
    if (!point)
        resume_if_ready(entry);
    for (unsigned axis = 0; axis < 3; axis++)
        loop_close(simd, loops[axis]);
    return next;
}

static LLVMValueRef suspension_field(const struct entry *entry)
{
    return simd_offset_pointer(entry->simd, entry->arguments[COROUTINE_WORKSPACE],
                               simd_i64(entry->simd, offsetof(struct cpu_workspace, suspended)));
}

/* Builds a test of whether the workspace holds a suspended group, and clears that state. */
static LLVMValueRef take_suspension(const struct entry *entry)
{
    struct simd *simd = entry->simd;
    if (!simd->spins)
        return simd_constant(simd->i1, 0);
    LLVMValueRef suspended = simd_load(simd, simd->i64, suspension_field(entry), 8);
    simd_store(simd, simd_i64(simd, 0), suspension_field(entry), 8);
    return LLVMBuildIsNotNull(simd->builder, suspended, "");
}

/* Returns a block that counts a pass, and then either starts the next one or suspends the group. */
static LLVMBasicBlockRef count_pass(struct entry *entry, LLVMValueRef passes, LLVMBasicBlockRef next_pass,
                                    LLVMValueRef group)
{
    struct simd *simd = entry->simd;
    LLVMBuilderRef builder = simd->builder;
    LLVMBasicBlockRef start = simd_new_block(simd, ""), suspend = simd_new_block(simd, "suspend");
    LLVMPositionBuilderAtEnd(builder, start);
    LLVMValueRef weight = LLVMBuildSelect(builder, simd_read(simd, entry->any_yielded),
                                          simd_i32(simd, PASSES_PER_YIELD), simd_i32(simd, 1), "");
    LLVMValueRef count = LLVMBuildAdd(builder, simd_read(simd, passes), weight, "");
    LLVMBuildStore(builder, count, passes);
    LLVMBuildCondBr(builder,
                    LLVMBuildICmp(builder, LLVMIntULT, count, simd_i32(simd, PASSES_BEFORE_SUSPENSION), ""),
                    next_pass, suspend);
    LLVMPositionBuilderAtEnd(builder, suspend);
    simd_store(simd, LLVMBuildAdd(builder, group, simd_i64(simd, 1), ""), suspension_field(entry), 8);
    LLVMBuildBr(builder, entry->end);
    return start;
}

/* A resumed group is taken to have vectors both at a yield and at a barrier, which costs at most two passes.
 */
static void run_scheduled(struct entry *entry, LLVMValueRef group)
{
    struct simd *simd = entry->simd;
    LLVMBuilderRef builder = simd->builder;
    LLVMValueRef resumes = take_suspension(entry), no = simd_constant(simd->i1, 0);
    entry->any_yielded = simd_variable(simd, simd->i1);
    entry->any_waiting = simd_variable(simd, simd->i1);
    LLVMValueRef first = simd_variable(simd, simd->i1), passes = simd_variable(simd, simd->i32);
    LLVMBuildStore(builder, LLVMBuildNot(builder, resumes, ""), first);
    LLVMBuildStore(builder, resumes, entry->any_yielded);
    LLVMBuildStore(builder, resumes, entry->any_waiting);
    LLVMBuildStore(builder, simd_i32(simd, 0), passes);
    LLVMBasicBlockRef pass = simd_new_block(simd, "pass");
    LLVMBuildBr(builder, pass);

    LLVMPositionBuilderAtEnd(builder, pass);
    entry->is_first_pass = simd_read(simd, first);
    LLVMValueRef some_yielded = simd_read(simd, entry->any_yielded);
    entry->is_released = LLVMBuildNot(builder, some_yielded, "");
    LLVMBuildStore(builder, LLVMBuildAnd(builder, some_yielded, simd_read(simd, entry->any_waiting), ""),
                   entry->any_waiting);
    LLVMBuildStore(builder, no, entry->any_yielded);
    LLVMBuildStore(builder, no, first);
    run_vectors(entry, NULL);
    LLVMBasicBlockRef last = LLVMGetInsertBlock(builder), after = simd_new_block(simd, "");
    LLVMBasicBlockRef again = simd->spins ? count_pass(entry, passes, pass, group) : pass;
    LLVMPositionBuilderAtEnd(builder, last);
    LLVMBuildCondBr(
        builder,
        LLVMBuildOr(builder, simd_read(simd, entry->any_yielded), simd_read(simd, entry->any_waiting), ""),
        again, after);
    LLVMPositionBuilderAtEnd(builder, after);
}

/* Copies the shared values that a region saved to where the next region restores them from. The two places
 * are apart so that one vector's save cannot change what a later vector restores. */
static void copy_shared_values(struct entry *entry)
{
    struct simd *simd = entry->simd;
    LLVMTypeRef type = entry->coroutine.shared_type;
    for (unsigned i = 0; i < LLVMCountStructElementTypes(type); i++) {
        LLVMValueRef fields[2];
        for (int side = 0; side < 2; side++)
            fields[side] = LLVMBuildGEP2(simd->builder, type, entry->shared,
                                         (LLVMValueRef[]){simd_i32(simd, side), simd_i32(simd, i)}, 2, "");
        LLVMBuildStore(simd->builder, LLVMBuildLoad2(simd->builder, type_field(type, i), fields[1], ""),
                       fields[0]);
    }
}

/* Adds a case to the switch `choice` for each suspend point at which the region of the given one can end. */
static void add_successors(const struct entry *entry, LLVMValueRef choice, unsigned point,
                           LLVMBasicBlockRef *regions)
{
    const struct coroutine *coroutine = &entry->coroutine;
    struct map blocks = {.arena = entry->simd->arena};
    if (coroutine->suspend_points.count)
        coroutine_region(coroutine, point, &blocks);
    for (size_t i = 0; i < coroutine->suspend_points.count; i++)
        if (map_get(&blocks, coroutine->suspend_points.items[i].before))
            LLVMAddCase(choice, simd_i32(entry->simd, (int64_t)i + 1), regions[i + 1]);
}

static void run_in_lockstep(struct entry *entry)
{
    struct simd *simd = entry->simd;
    size_t count = entry->coroutine.suspend_points.count + 1;
    LLVMBasicBlockRef *regions = ARENA_NEW(simd->arena, LLVMBasicBlockRef, count);
    for (size_t i = 0; i < count; i++)
        regions[i] = simd_new_block(simd, "region");
    LLVMBasicBlockRef after = simd_new_block(simd, "");
    LLVMBuildBr(simd->builder, regions[0]);
    for (size_t i = 0; i < count; i++) {
        LLVMPositionBuilderAtEnd(simd->builder, regions[i]);
        LLVMValueRef next = run_vectors(entry, simd_i32(simd, (int64_t)i));
        copy_shared_values(entry);
        add_successors(entry, LLVMBuildSwitch(simd->builder, next, after, 2), i, regions);
    }
    LLVMPositionBuilderAtEnd(simd->builder, after);
}

/* ---- The groups ---- */

static LLVMValueRef sub_range_field(struct simd *simd, size_t offset, unsigned dimension)
{
    return simd_header_field(simd, offset + dimension * sizeof(uint64_t), simd->i64);
}

static LLVMValueRef group_count(struct simd *simd, unsigned dimension)
{
    return sub_range_field(simd, offsetof(struct launch_header, sub_range_group_count), dimension);
}

static bool merges_along(const struct entry *entry, unsigned dimension)
{
    return entry->merged_groups > 1 && dimension == entry->simd->merging.dimension;
}

/* Builds the number of positions along a dimension: of groups, or of vectors of merged groups. */
static LLVMValueRef position_count(const struct entry *entry, unsigned dimension)
{
    struct simd *simd = entry->simd;
    LLVMValueRef count = group_count(simd, dimension);
    if (!merges_along(entry, dimension))
        return count;
    return LLVMBuildUDiv(simd->builder,
                         LLVMBuildAdd(simd->builder, count, simd_i64(simd, entry->merged_groups - 1), ""),
                         simd_i64(simd, entry->merged_groups), "");
}

static void enter_group(struct entry *entry, const LLVMValueRef position[3])
{
    struct simd *simd = entry->simd;
    for (unsigned i = 0; i < 3; i++) {
        LLVMValueRef id = simd_read(simd, position[i]);
        if (merges_along(entry, i)) {
            LLVMValueRef most = simd_i64(simd, entry->merged_groups);
            id = LLVMBuildNUWMul(simd->builder, id, most, "");
            LLVMValueRef left = LLVMBuildSub(simd->builder, group_count(simd, i), id, "");
            entry->remaining_groups = LLVMBuildTrunc(
                simd->builder, simd_intrinsic(simd, "llvm.umin", 2, (LLVMValueRef[]){left, most}), simd->i32,
                "");
        }
        if (!simd->job->specialization->one_sub_range)
            id = LLVMBuildAdd(simd->builder, id,
                              sub_range_field(simd, offsetof(struct launch_header, sub_range_first_group), i),
                              "");
        entry->arguments[COROUTINE_GROUP_ID + i] = id;
        entry->first_global_id[i] = simd_first_global_id(simd, i, id);
    }
}

/* Builds the loop over the groups of one call. It divides only to find the first group's position, and
 * then counts on with carries. */
static void run_groups(struct entry *entry)
{
    struct simd *simd = entry->simd;
    LLVMBuilderRef builder = simd->builder;
    unsigned last = simd->job->specialization->dimensions ? simd->job->specialization->dimensions - 1 : 2;
    LLVMValueRef first = LLVMGetParam(entry->function, 2), rest = first, position[3], counts[3];
    for (unsigned i = 0; i < 3; i++) {
        position[i] = simd_variable(simd, simd->i64);
        counts[i] = i < last ? position_count(entry, i) : NULL;
        LLVMBuildStore(builder, i < last ? LLVMBuildURem(builder, rest, counts[i], "") : rest, position[i]);
        rest = i < last ? LLVMBuildUDiv(builder, rest, counts[i], "") : simd_i64(simd, 0);
    }

    entry->end = simd_new_block(simd, "end");
    struct loop groups = loop_open(simd, first, LLVMGetParam(entry->function, 3), 1);
    enter_group(entry, position);
    if (entry->coroutine.lockstep)
        run_in_lockstep(entry);
    else
        run_scheduled(entry, groups.index);
    LLVMValueRef carry = simd_i64(simd, 1);
    for (unsigned i = 0; i <= last; i++) {
        LLVMValueRef next = LLVMBuildAdd(builder, simd_read(simd, position[i]), carry, "");
        if (i < last) {
            LLVMValueRef wraps = LLVMBuildICmp(builder, LLVMIntEQ, next, counts[i], "");
            next = LLVMBuildSelect(builder, wraps, simd_i64(simd, 0), next, "");
            carry = LLVMBuildZExt(builder, wraps, simd->i64, "");
        }
        LLVMBuildStore(builder, next, position[i]);
    }
    loop_close(simd, groups);
    LLVMBuildBr(builder, entry->end);
    LLVMMoveBasicBlockAfter(entry->end, LLVMGetInsertBlock(builder));
    LLVMPositionBuilderAtEnd(builder, entry->end);
    if (simd->job->specialization->tuning_flags & TUNING_STREAM && simd->machine.stream_fence)
        ir_call_intrinsic(builder, simd->machine.stream_fence, NULL, 0, NULL, 0);
    LLVMBuildRetVoid(builder);
}

static void begin_function(struct entry *entry)
{
    struct simd *simd = entry->simd;
    LLVMTypeRef types[] = {simd->pointer, simd->pointer, simd->i64, simd->i64};
    LLVMTypeRef type = LLVMFunctionType(LLVMVoidTypeInContext(simd->context), types, COUNT_OF(types), false);
    LLVMValueRef function = entry->function = LLVMAddFunction(simd->job->ir, KERNEL_ENTRY_NAME, type);
    ir_add_attribute(function, LLVMAttributeFunctionIndex, "nounwind", 0);
    ir_add_attribute(function, 1, "noalias", 0);
    ir_add_attribute(function, 1, "align", 128);
    ir_add_attribute(function, 1, "dereferenceable", simd->job->kernel->block_size);
    LLVMPositionBuilderAtEnd(simd->builder, LLVMAppendBasicBlockInContext(simd->context, function, ""));

    LLVMValueRef workspace = entry->arguments[COROUTINE_WORKSPACE] = LLVMGetParam(function, 1);
    entry->arguments[COROUTINE_BLOCK] = LLVMGetParam(function, 0);
    entry->arguments[COROUTINE_LOCAL] =
        simd_load(simd, LLVMPointerTypeInContext(simd->context, SPACE_LOCAL), workspace, 8);
    entry->state = simd_load(
        simd, simd->pointer,
        simd_offset_pointer(simd, workspace, simd_i64(simd, offsetof(struct cpu_workspace, state))), 8);
    entry->shared = entry->arguments[COROUTINE_SHARED] =
        simd_variable(simd, LLVMArrayType2(entry->coroutine.shared_type, 2));
    entry->vector = simd_variable(simd, simd->i64);

    LLVMValueRef *extents = entry->extents;
    for (unsigned axis = 0; axis < 3; axis++)
        extents[axis] = simd_local_size(simd, simd->layout.dimensions[axis]);
    if (simd->layout.follows_runs)
        extents[0] = simd_i64(simd, 1);
    for (unsigned axis = 1; simd->layout.linear && axis < 3; axis++) {
        extents[0] = LLVMBuildNUWMul(simd->builder, extents[0], extents[axis], "");
        extents[axis] = simd_i64(simd, 1);
    }
}

/* ---- What the device must provide ---- */

static void state_facts(const struct entry *entry, struct code_facts *facts)
{
    const struct simd_layout *layout = &entry->simd->layout;
    unsigned increments[3] = {layout->columns, layout->rows, 1};
    uint64_t vectors = 1;
    for (unsigned axis = 0; axis < 3 && entry->coroutine.suspend_points.count; axis++) {
        int64_t extent = 0;
        simd_is_constant(entry->extents[axis], &extent);
        vectors *= divide_up(extent, increments[axis]);
    }
    entry->simd->facts->state_size = vectors * entry->vector_size;
    entry->simd->facts->state_size_per_vector = vectors ? 0 : entry->vector_size;
    facts->width = layout->width;
    entry->simd->facts->linear_lanes = layout->linear;
    entry->simd->facts->lane_dimension = layout->dimensions[0];
    entry->simd->facts->merged_groups = entry->merged_groups;
    entry->simd->facts->may_suspend = entry->simd->spins;
}

static void private_facts(const struct entry *entry, struct code_facts *facts)
{
    const struct simd *simd = entry->simd;
    uint64_t variables = 0;
    FOR_EACH_FUNCTION (function, simd->job->ir)
        FOR_EACH_BLOCK (block, function)
            FOR_EACH_INSTRUCTION (instruction, block)
                if (LLVMIsAAllocaInst(instruction))
                    variables += simd_variable_size(simd, instruction) + LLVMGetAlignment(instruction);
    facts->private_size = (variables + entry->coroutine.private_size) / simd->layout.width;
}

static bool inline_coroutine(struct entry *entry)
{
    for (size_t i = 0; i < entry->calls.count; i++) {
        const char *failure = llvm_ext_inline(entry->calls.items[i], NULL, NULL);
        if (failure) {
            bytes_print(entry->simd->job->log, "internal error: cannot inline the kernel: %s\n", failure);
            return false;
        }
    }
    LLVMDeleteFunction(entry->coroutine.function);
    entry->simd->kernel = entry->function;
    if (entry->coroutine.lockstep)
        coroutine_drop_redundant_saves(entry->function);
    return simd_run_passes(entry->simd, "function(sroa)");
}

bool simd_build_entry(struct simd *simd)
{
    struct entry entry = {.simd = simd, .merged_groups = 1};
    if (simd->merging.is_on) {
        entry.merged_groups = simd->merging.as_rows ? simd->layout.rows : simd->layout.columns;
        simd->local_size[simd_merged_dimension(simd)] = entry.merged_groups;
    }
    coroutine_build(&entry.coroutine, simd);
    if (simd->for_debugger)
        llvm_ext_anchor_variables(entry.coroutine.function);
    else if (entry.coroutine.suspend_points.count && !simd_run_passes(simd, "function(mem2reg)"))
        return false;
    entry.vector_size = entry.coroutine.saved_size + entry.coroutine.private_size +
                        (entry.coroutine.lockstep ? 0 : RESUME_AREA);

    begin_function(&entry);
    run_groups(&entry);
    state_facts(&entry, &simd->job->code->facts);
    if (!simd->for_debugger && !inline_coroutine(&entry))
        return false;
    private_facts(&entry, &simd->job->code->facts);
    return true;
}
