/* Loads kernels and runs them on the CPU. One iteration of a launch's task is one work-group, or the
 * groups that are merged into one vector. The groups are numbered sub-range after sub-range (see
 * devices/common/range.h). */
#include "devices/cpu/launch.h"

#include "base/arch.h"
#include "base/log.h"
#include "base/settings.h"
#include "compiler/targets/cpu/cpu.h"
#include "devices/common/range.h"
#include "devices/cpu/candidates.h"
#include "devices/cpu/cpu_device.h"
#include "devices/cpu/enqueue/enqueue.h"
#include "devices/cpu/local_size.h"
#include "devices/cpu/machine.h"
#include "devices/cpu/thread_copies.h"
#include "devices/cpu/threads/thread_pool.h"
#include "devices/cpu/waiting_groups.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <ucontext.h>

/* A separate stack has this much room for the library functions that a kernel calls. */
enum { STACK_MARGIN = 1 << 20 };

/* A launch of this many instructions takes a few milliseconds even if each of them misses the cache. */
enum { BOUNDED_INSTRUCTIONS = 1 << 15 };

/* A thread's suspended groups may together take this much memory. */
enum { SUSPENDED_BYTES = 512 << 10 };

/* A row of this many work-items fills enough vectors that a partial last one costs little. */
enum { LONG_ROW = 128 };

static const uint64_t no_group_limit[3] = {UINT64_MAX, UINT64_MAX, UINT64_MAX};

/* The loaded code of one variant, to which variant->code points. */
struct cpu_code {
    struct jit_code *loaded;
    cpu_entry *entry;
    _Atomic float item_nanoseconds; /* What one work-item took on one thread, in the latest launch. */
};

/* ---- Variants ---- */

static enum device_status load(struct device *device, const struct kernel_description *kernel,
                               struct variant *variant, const struct kernel_code *generated,
                               struct bytes *log)
{
    struct cpu_code *code = malloc(sizeof *code);
    if (!code)
        return DEVICE_NO_HOST_MEMORY;
    enum compiler_status status =
        jit_load(&device->capabilities.target, generated, kernel->name, &code->loaded, log);
    if (status != COMPILER_OK) {
        free(code);
        return device_status_from_compiler(status);
    }
    code->entry = jit_entry(code->loaded);
    code->item_nanoseconds = INFINITY;
    variant->code = code;
    return DEVICE_OK;
}

static void unload(struct device *device, struct variant *variant)
{
    (void)device;
    struct cpu_code *code = variant->code;
    jit_unload(code->loaded);
    free(code);
}

enum device_status cpu_create_program(struct device *device, struct module *module,
                                      struct device_program **program)
{
    static const struct variant_functions functions = {
        load, unload, cpu_propose_candidates, .occupies_host = cpu_is_running_ops, .timing_nanoseconds = 100};
    return variants_create(device, &functions, module, program);
}

/* No limit depends on the code, so a query compiles nothing. */
static enum device_status general_stack_size(struct device_program *program,
                                             const struct kernel_description *kernel, uint64_t *size,
                                             struct bytes *log)
{
    const struct variant *general = NULL;
    enum device_status status = variants_general(program, kernel, &general, log);
    if (status == DEVICE_OK)
        *size = cpu_facts(&general->facts)->stack_size;
    return status;
}

enum device_status cpu_kernel_limit(struct device *device, struct device_program *program,
                                    const struct kernel_description *kernel, enum kernel_limit limit,
                                    uint64_t *value, struct bytes *log)
{
    const struct compiler_target *target = &device->capabilities.target;
    switch (limit) {
    case KERNEL_MAX_GROUP_SIZE: *value = target->max_group_size; break;
    case KERNEL_GROUP_MULTIPLE: *value = MAX(target->sub_group_size, kernel->sub_group_size); break;
    case KERNEL_PRIVATE_SIZE:   *value = kernel->private_size; break;
    case KERNEL_STACK_SIZE:     return general_stack_size(program, kernel, value, log);
    }
    return DEVICE_OK;
}

/* The width that WEFT_CPU_WIDTH forces, or 0. Kernels that use sub-groups have no choice. */
static uint32_t forced_width(const struct kernel_description *kernel)
{
    return kernel->uses_sub_groups ? 0 : settings()->cpu_width;
}

/* WEFT_CPU_TACTICS gives a kernel's first variant the options of a candidate. Bit 0 is `hot`, and the
 * higher bits are tuning flags. */
static void apply_forced_tuning_flags(struct variant_request *request)
{
    request->hot = settings()->cpu_tactics & 1;
    request->tuning_flags |= settings()->cpu_tactics >> 1;
}

static enum device_status prepare_variant(const struct device *device, struct launch_op *launch,
                                          bool bypasses_cache, struct bytes *log)
{
    struct variant_request request = {.sub_range_count = range_cut(launch->block, no_group_limit),
                                      .width = forced_width(launch->kernel),
                                      .lanes_are_vectors = true};
    request.has_long_rows =
        !launch->kernel->observes_groups && launch->block->enqueued_local_size[0] >= LONG_ROW;
    if (bypasses_cache)
        request.tuning_flags = TUNING_STREAM;
    apply_forced_tuning_flags(&request);
    *(struct cpu_specialization *)&request.target = cpu_allow_merging(device, launch);
    range_select_sub_range(launch->block, no_group_limit, 0);
    return variants_prepare(launch, request, log);
}

enum device_status cpu_prepare_launch(struct device *device, struct launch_op *launch, struct bytes *log)
{
    uint32_t enqueued[3];
    memcpy(enqueued, launch->block->enqueued_local_size, sizeof enqueued);
    if (!launch->kernel->observes_groups)
        cpu_lengthen_groups(device, launch->block);
    bool bypasses_cache = cpu_should_bypass_cache(device, launch, false);
    enum device_status status = prepare_variant(device, launch, bypasses_cache, log);
    const struct variant *variant = launch->variant;
    if (status == DEVICE_OK && variant) {
        const struct cpu_facts *facts = cpu_facts(&variant->facts);
        bool should_bypass = cpu_should_bypass_cache(device, launch, facts->scatters_lines);
        if (cpu_apply_preferred_shape(device, launch->block, facts) || should_bypass != bypasses_cache)
            status = prepare_variant(device, launch, should_bypass, log);
    }
    /* A deferred launch is prepared again from the start. */
    if (!launch->variant)
        memcpy(launch->block->enqueued_local_size, enqueued, sizeof enqueued);
    return status;
}

/* A typical launch has small buffers, and groups whose rows are whole vectors of any width. */
enum device_status cpu_explain(struct device *device, struct explain_query query,
                               struct explanation *explanation, struct code_resources *resources,
                               struct bytes *log)
{
    enum { WIDEST_VECTOR = 64 };
    (void)device;
    struct specialization *assumed = &query.specialization;
    if (!query.is_exact) {
        assumed->small_buffers = true;
        assumed->size_multiple[0] = assumed->local_size[0] ? 0 : WIDEST_VECTOR;
        assumed->width = query.kernel->uses_sub_groups ? 0 : query.width;
    }

    struct kernel_code code = {0};
    enum compiler_status status =
        compiler_explain(query.module, query.kernel, assumed, explanation, &code, log);
    resources->width = code.facts.width;
    resources->lane_dimension = cpu_facts(&code.facts)->lane_dimension;
    resources->group_size = assumed->local_size[0] * assumed->local_size[1] * assumed->local_size[2];
    bytes_free(&code.image);
    return device_status_from_compiler(status);
}

/* ---- Running ---- */

static uint64_t product(const uint64_t size[3])
{
    return size[0] * size[1] * size[2];
}

static float items_per_iteration(const struct launch_header *header, const struct variant *variant)
{
    return (float)(header->local_size[0] * header->local_size[1] * header->local_size[2] *
                   cpu_facts(&variant->facts)->merged_groups);
}

static uint64_t iteration_count(const struct launch_header *header, const struct variant *variant)
{
    uint64_t counts[3];
    memcpy(counts, header->group_count, sizeof counts);
    uint32_t merged = cpu_facts(&variant->facts)->merged_groups;
    uint64_t *along = &counts[cpu_specialization(&variant->specialization)->group_dimension];
    if (merged > 1)
        *along = divide_up(*along, merged);
    return product(counts);
}

/* A variant's entry, with one workspace for each group that a thread may have started at a time. */
struct runner {
    cpu_entry *entry;
    bool may_suspend;
    unsigned count;
    struct cpu_workspace workspaces[MAX_STARTED_GROUPS];
};

static bool prepare_runner(struct runner *runner, const struct launch_op *launch,
                           const struct variant *variant, struct worker_scratch *scratch)
{
    const struct cpu_facts *facts = cpu_facts(&variant->facts);
    uint64_t local_size =
        facts->merged_groups *
        (variant->facts.static_local_size + round_up(launch->dynamic_local_size, COMPILER_BLOCK_ALIGNMENT));
    uint64_t state_size = cpu_state_size(&variant->facts, launch->block->local_size);
    runner->entry = ((const struct cpu_code *)variant->code)->entry;
    runner->may_suspend = facts->may_suspend;
    runner->count =
        facts->may_suspend ? MIN(1 + SUSPENDED_BYTES / (local_size + state_size + 1), MAX_STARTED_GROUPS) : 1;
    char *local = worker_scratch_reserve(&scratch->local, runner->count * local_size);
    char *state = worker_scratch_reserve(&scratch->state, runner->count * state_size);
    struct cpu_copy_area *copies = facts->thread_copy_count ? worker_scratch_copies(scratch) : NULL;
    if (!local || !state || (facts->thread_copy_count && !copies))
        return false;
    for (unsigned i = 0; i < runner->count; i++)
        runner->workspaces[i] = (struct cpu_workspace){
            local + i * local_size, local_size, state + i * state_size, state_size, copies, 0};
    return true;
}

static void run_sub_range(struct runner *runner, const void *block, uint64_t first, uint64_t end)
{
    if (runner->may_suspend)
        cpu_run_waiting_groups(runner->entry, block, runner->workspaces, runner->count, first, end);
    else
        runner->entry(block, runner->workspaces, first, end);
}

/* Runs groups that may lie in several sub-ranges. Selecting a sub-range changes the argument block, so
 * `block` must be this thread's own copy. */
static void run_sub_ranges(struct runner *runner, struct launch_header *block, uint64_t first, uint64_t end)
{
    for (uint64_t sub_range = 0, start = 0; start < end; sub_range++) {
        range_select_sub_range(block, no_group_limit, sub_range);
        uint64_t stop = start + product(block->sub_range_group_count);
        if (first < stop)
            run_sub_range(runner, block, MAX(first, start) - start, MIN(end, stop) - start);
        start = stop;
    }
}

static enum device_status call_kernel(struct device_op *op, struct worker_scratch *scratch, uint64_t first,
                                      uint64_t end)
{
    const struct launch_op *launch = &op->launch;
    struct runner runner;
    if (!prepare_runner(&runner, launch, task_of(op)->launch.variant, scratch))
        return DEVICE_NO_RESOURCES;

    if (launch->kernel->enqueues)
        enqueue_enter(op);
    if (end <= product(launch->block->sub_range_group_count)) {
        run_sub_range(&runner, launch->block, first, end);
        return DEVICE_OK;
    }
    void *block = worker_scratch_reserve(&scratch->block, launch->kernel->block_size);
    if (!block)
        return DEVICE_NO_RESOURCES;
    run_sub_ranges(&runner, memcpy(block, launch->block, launch->kernel->block_size), first, end);
    return DEVICE_OK;
}

struct kernel_call {
    struct device_op *op;
    struct worker_scratch *scratch;
    uint64_t first, end;
    enum device_status status;
};

/* makecontext can pass no pointer to the function that it starts. */
static _Thread_local struct kernel_call pending_call;

static void make_pending_call(void)
{
    struct kernel_call *call = &pending_call;
    call->status = call_kernel(call->op, call->scratch, call->first, call->end);
}

static enum device_status call_on_separate_stack(struct kernel_call call, uint64_t size)
{
    ucontext_t caller, callee;
    char *stack = worker_scratch_reserve_stack(call.scratch, size);
    pending_call = call;
    if (!stack || getcontext(&callee))
        return DEVICE_NO_RESOURCES;
    callee.uc_stack = (stack_t){.ss_sp = stack, .ss_size = size};
    callee.uc_link = &caller;
    makecontext(&callee, make_pending_call, 0);
    return swapcontext(&caller, &callee) ? DEVICE_NO_RESOURCES : pending_call.status;
}

/* Runs the groups [first, end). Only a kernel that needs a large stack gets one, so that threads take
 * little address space. */
static enum device_status run_groups(struct device_op *op, struct worker_scratch *scratch, uint64_t first,
                                     uint64_t end)
{
    const struct cpu_facts *facts = cpu_facts(&task_of(op)->launch.variant->facts);
    uint32_t own_length = facts->vector_length ? arch_set_vector_length(facts->vector_length) : 0;
    arch_prepare_for_new_code();
    enum device_status status =
        facts->stack_size <= WORKER_KERNEL_STACK_SIZE
            ? call_kernel(op, scratch, first, end)
            : call_on_separate_stack((struct kernel_call){op, scratch, first, end, DEVICE_OK},
                                     facts->stack_size + STACK_MARGIN);
    if (own_length != facts->vector_length)
        arch_set_vector_length(own_length);
    return status;
}

static enum device_status run_groups_flushing(struct device_op *op, struct worker_scratch *scratch,
                                              uint64_t first, uint64_t end)
{
    uint64_t saved = arch_fp_mode_enter_flushing();
    enum device_status status = run_groups(op, scratch, first, end);
    arch_fp_mode_restore(saved);
    return status;
}

static void record_time(struct device_op *op, float iteration_nanoseconds, uint64_t nanoseconds)
{
    struct variant_run run = task_of(op)->launch;
    struct cpu_code *code = run.variant->code;
    atomic_store_explicit(&code->item_nanoseconds,
                          iteration_nanoseconds / items_per_iteration(op->launch.block, run.variant),
                          memory_order_relaxed);
    if (run.meter)
        variants_report(&run, op->launch.block, nanoseconds);
}

/* A candidate may assume another local size than the launch was prepared with, in which case the range is
 * cut again. */
static void adopt_local_size(struct launch_header *header, const struct specialization *assumed)
{
    if (!assumed->local_size[0] ||
        !memcmp(assumed->local_size, header->enqueued_local_size, sizeof assumed->local_size))
        return;
    memcpy(header->enqueued_local_size, assumed->local_size, sizeof assumed->local_size);
    range_cut(header, no_group_limit);
    range_select_sub_range(header, no_group_limit, 0);
}

void cpu_launch_plan(struct device_op *op)
{
    static const struct task_functions functions = {run_groups, record_time, cpu_merge_thread_copies},
                                       flushing = {run_groups_flushing, record_time, cpu_merge_thread_copies};
    const struct launch_header *header = op->launch.block;
    struct variant_run run = variants_begin_run(&op->launch);
    const struct cpu_facts *facts = cpu_facts(&run.variant->facts);
    const struct cpu_code *code = run.variant->code;
    adopt_local_size(op->launch.block, &run.variant->specialization);
    op->launch.saved_name = run.variant->saved_name;

    *task_of(op) = (struct task){
        .functions = op->launch.flush_denormals ? &flushing : &functions,
        .iterations = iteration_count(header, run.variant),
        .iteration_nanoseconds = code->item_nanoseconds * items_per_iteration(header, run.variant),
        .order = facts->may_wait ? START_IN_ORDER : START_FIRST_AHEAD,
        .needs_worker = facts->may_wait || facts->stack_size > CALLER_KERNEL_STACK_SIZE,
        .is_bounded = facts->instruction_bound &&
                      range_item_count(header) <= BOUNDED_INSTRUCTIONS / facts->instruction_bound,
        .launch = run,
    };
}
