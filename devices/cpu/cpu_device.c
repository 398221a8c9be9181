/* The CPU device and its sub-devices: their capabilities, their table of functions, and the routing of ops
 * to the thread pool. */
#include "devices/cpu/cpu_device.h"

#include "base/arch.h"
#include "base/assert.h"
#include "base/mutex.h"
#include "base/thread.h"
#include "compiler/targets/cpu/cpu.h"
#include "devices/common/capabilities.h"
#include "devices/cpu/enqueue/enqueue.h"
#include "devices/cpu/enqueue/launch_tree.h"
#include "devices/cpu/launch.h"
#include "devices/cpu/local_size.h"
#include "devices/cpu/memory.h"
#include "devices/cpu/threads/thread_pool.h"
#include "devices/cpu/transfer.h"

#include <CL/cl.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_GROUP_SIZE = 4096, LOCAL_MEMORY_SIZE = 256 << 10, CONSTANT_BUFFER_SIZE = 1 << 20 };

/* A transfer this short is run by the thread that submits it, outside the thread pool. */
enum { TRIVIAL_NANOSECONDS = 1000 };

/* A printf buffer is ordinary memory, which costs nothing until it is touched. */
enum { PRINTF_BUFFER_SIZE = 64 << 20 };

enum {
    CPU_FEATURES = FEATURE_FP16 | FEATURE_MATRICES | FEATURE_FP64 | FEATURE_IMAGES |
                   FEATURE_GENERIC_ADDRESS_SPACE | FEATURE_INT64_ATOMICS | FEATURE_FLOAT_ATOMICS |
                   FEATURE_SEQ_CST_ATOMICS | FEATURE_ALL_DEVICES_ATOMICS |
                   FEATURE_SUB_GROUP_FORWARD_PROGRESS | FEATURE_KERNEL_CLOCK | FEATURE_USM | FEATURE_PIPES |
                   FEATURE_DEVICE_ENQUEUE | FEATURE_NATIVE_KERNELS,
};

struct cpu_device {
    struct device device;
    struct processor_set processors;
    _Atomic(struct thread_pool *) pool; /* Created on first use. */
    struct list link;
};

/* Guards the list of all CPU devices and sub-devices, and the creation of their pools. */
static struct mutex lock = MUTEX_INITIALIZER(LOCK_DEVICE_LIST);
static struct list devices = LIST_INITIALIZER(devices);

static struct cpu_device *cpu_of(struct device *device)
{
    return CONTAINER_OF(device, struct cpu_device, device);
}

static void take_lock(void)
{
    mutex_lock(&lock);
}

static void release_lock(void)
{
    mutex_unlock(&lock);
}

/* Runs in a forked child. The parent's threads do not exist there, and may have left their pools in any
 * state, so the pools are abandoned. */
static void forget_pools(void)
{
    LIST_FOR_EACH (node, &devices)
        CONTAINER_OF(node, struct cpu_device, link)->pool = NULL;
    release_lock();
}

/* Threads are placed only if there is one for each processor. Processes that share the machine then load all
 * of its parts alike. Fewer threads, as under a quota, are left to the system, which knows where others run.
 */
static bool has_unit_for_each_processor(const struct cpu_device *cpu)
{
    return processor_set_count(&cpu->processors) == cpu->device.capabilities.compute_units;
}

/* Slot 0 is for the application's thread, so it is put on the node where that is running. */
static struct thread_pool *create_pool(const struct cpu_device *cpu)
{
    uint32_t size = cpu->device.capabilities.compute_units;
    bool is_placed = size > 1 && has_unit_for_each_processor(cpu);
    struct topology *topology =
        is_placed ? topology_read("/sys", &cpu->processors, os_current_processor()) : NULL;
    return is_placed && !topology ? NULL : thread_pool_create(size, &cpu->processors, topology);
}

static struct thread_pool *pool_of(struct device *device)
{
    struct cpu_device *cpu = cpu_of(device);
    if (!cpu->pool) {
        take_lock();
        if (!cpu->pool)
            cpu->pool = create_pool(cpu);
        release_lock();
    }
    return cpu->pool;
}

bool cpu_is_running_ops(void)
{
    bool is_running = false;
    take_lock();
    LIST_FOR_EACH (node, &devices) {
        const struct thread_pool *pool = CONTAINER_OF(node, struct cpu_device, link)->pool;
        is_running |= pool && thread_pool_is_running(pool);
    }
    release_lock();
    return is_running;
}

/* ---- Memory ---- */

static enum device_status allocate(struct device *device, enum memory_kind kind, uint64_t size,
                                   struct device_memory *memory)
{
    (void)device, (void)kind;
    *memory = device_memory_at(cpu_memory_allocate(size));
    return memory->host ? DEVICE_OK : DEVICE_NO_MEMORY;
}

static void free_memory(struct device *device, enum memory_kind kind, uint64_t size,
                        struct device_memory memory)
{
    (void)device, (void)kind;
    cpu_memory_free(memory.host, size);
}

/* ---- Ops ---- */

static enum device_status run_call(struct device_op *op, struct worker_scratch *memory, uint64_t first,
                                   uint64_t end)
{
    (void)memory, (void)first, (void)end;
    uint64_t saved_state = arch_fp_mode_enter_default();
    WEFT_ASSERT(no_lock_is_held());
    op->call.function(op->call.argument);
    arch_fp_mode_restore(saved_state);
    return DEVICE_OK;
}

/* Fills in the op's task. */
static void plan(const struct device *device, struct device_op *op)
{
    static const struct task_functions call = {.run = run_call};
    switch (op->kind) {
    case OP_COPY:
    case OP_FILL:   transfer_plan(op, device->capabilities.cache_size); break;
    case OP_LAUNCH: cpu_launch_plan(op); break;
    case OP_CALL:
        *task_of(op) = (struct task){.functions = &call, .iterations = 1, .needs_worker = true};
        break;
    default: *task_of(op) = (struct task){0}; break;
    }
}

static void run_at_once(struct device_op *op)
{
    const struct task *task = task_of(op);
    op->started = op->timed ? clock_now() : 0;
    if (task->iterations)
        task->functions->run(op, NULL, 0, task->iterations);
    op->ended = op->timed ? clock_now() : 0;
    op->finish(op, DEVICE_OK, NULL);
}

static void run(struct device *device, struct device_op *op)
{
    plan(device, op);
    const struct task *task = task_of(op);
    bool is_transfer = op->kind == OP_COPY || op->kind == OP_FILL;
    if (!task->iterations ||
        (is_transfer && task->iteration_nanoseconds * (float)task->iterations < TRIVIAL_NANOSECONDS)) {
        run_at_once(op);
        return;
    }
    struct thread_pool *pool = pool_of(device);
    if (pool)
        thread_pool_submit(pool, op);
    else
        op->finish(op, DEVICE_NO_HOST_MEMORY, "there is no room for the thread pool");
}

static void submit(struct device *device, struct device_op *op)
{
    if (op->kind == OP_LAUNCH && op->launch.kernel->enqueues)
        launch_tree_start(device, op, run);
    else
        run(device, op);
}

static void flush(struct device *device, struct device_stream *stream)
{
    (void)stream;
    struct thread_pool *pool = cpu_of(device)->pool;
    if (pool)
        thread_pool_flush(pool);
}

static void wait_and_run(struct device *device, struct device_stream *stream, bool (*is_done)(void *),
                         void *argument)
{
    (void)stream;
    struct thread_pool *pool = cpu_of(device)->pool;
    if (pool)
        thread_pool_wait_and_run(pool, is_done, argument);
}

/* ---- Sub-devices ---- */

static void add_device(struct cpu_device *cpu)
{
    take_lock();
    list_append(&devices, &cpu->link);
    release_lock();
}

/* A sub-device is bound to its own processors, unless the parent's compute units are not one processor each.
 * The units are numbered node by node and core by core, so that sub-devices share as little as they can. */
static bool choose_processors(const struct cpu_device *parent, uint32_t first, struct cpu_device *sub_device)
{
    sub_device->processors = parent->processors;
    if (!has_unit_for_each_processor(parent))
        return true;
    struct topology *topology = topology_read("/sys", &parent->processors, NO_PROCESSOR);
    if (!topology)
        return false;
    sub_device->processors =
        topology_select(topology, first, first + sub_device->device.capabilities.compute_units);
    free(topology);
    return true;
}

static enum device_status create_sub_device(struct device *device, uint32_t first, uint32_t count,
                                            struct device **created)
{
    struct cpu_device *sub_device = calloc(1, sizeof *sub_device);
    if (!sub_device)
        return DEVICE_NO_HOST_MEMORY;
    sub_device->device = *device;
    sub_device->device.capabilities.compute_units = count;
    if (!choose_processors(cpu_of(device), first, sub_device)) {
        free(sub_device);
        return DEVICE_NO_HOST_MEMORY;
    }
    add_device(sub_device);
    *created = &sub_device->device;
    return DEVICE_OK;
}

static void destroy_sub_device(struct device *device)
{
    struct cpu_device *sub_device = cpu_of(device);
    take_lock();
    list_remove(&sub_device->link);
    release_lock();
    if (sub_device->pool)
        thread_pool_destroy(sub_device->pool);
    free(sub_device);
}

/* ---- Discovery ---- */

static const struct device_functions functions = {
    .allocate = allocate,
    .free = free_memory,
    .flush = flush,
    .submit = submit,
    .wait_and_run = wait_and_run,
    .create_program = cpu_create_program,
    .destroy_program = variants_destroy,
    .preload_kernel = variants_preload,
    .kernel_limit = cpu_kernel_limit,
    .choose_local_size = cpu_choose_local_size,
    .prepare_launch = cpu_prepare_launch,
    .explain = cpu_explain,
    .create_sub_device = create_sub_device,
    .destroy_sub_device = destroy_sub_device,
};

/* Derives a UUID that is the same in every process on this model of processor. */
static void derive_uuid(struct device_capabilities *capabilities)
{
    memcpy(capabilities->uuid, "Weft CPU", 8);
    for (size_t i = 0; capabilities->name[i]; i++)
        capabilities->uuid[8 + i % 8] = capabilities->uuid[8 + i % 8] * 31 + capabilities->name[i];
}

static struct cpu_device root;

/* Every device has the functions of these extensions, but only the CPU lists them. When OpenCV sees them, it
 * switches to kernels that shuffle from inactive lanes and read past the end of their buffers, and only the
 * CPU tolerates both. */
static const struct capability own_extensions[] = {
    {"cl_intel_subgroup_local_block_io", CL_MAKE_VERSION(1, 0, 0)},
    {"cl_intel_subgroups", CL_MAKE_VERSION(1, 0, 0)},
    {"cl_intel_subgroups_char", CL_MAKE_VERSION(1, 0, 0)},
    {"cl_intel_subgroups_long", CL_MAKE_VERSION(1, 0, 0)},
    {"cl_intel_subgroups_short", CL_MAKE_VERSION(1, 1, 0)},
    {NULL, 0},
};

static void create_root(void)
{
    static struct capability_lists lists;
    capabilities_list(CPU_FEATURES, own_extensions, &lists);

    struct device_capabilities *capabilities = &root.device.capabilities;
    root.device.functions = &functions;
    *capabilities = (struct device_capabilities){
        .target = {.extensions = lists.extensions,
                   .features = lists.features,
                   .max_group_size = MAX_GROUP_SIZE,
                   .enqueue_functions = enqueue_functions},
        .features = CPU_FEATURES,
        .type = CL_DEVICE_TYPE_CPU,
        .half_fp_config = IEEE_HALF_FP_CONFIG,
        .single_fp_config = IEEE_SINGLE_FP_CONFIG,
        .double_fp_config = IEEE_DOUBLE_FP_CONFIG,
        .printf_buffer_size = PRINTF_BUFFER_SIZE,
        .max_local_size = {MAX_GROUP_SIZE, MAX_GROUP_SIZE, MAX_GROUP_SIZE},
        .local_memory_size = LOCAL_MEMORY_SIZE,
        .constant_buffer_size = CONSTANT_BUFFER_SIZE,
        .svm = CL_DEVICE_SVM_COARSE_GRAIN_BUFFER | CL_DEVICE_SVM_FINE_GRAIN_BUFFER |
               CL_DEVICE_SVM_FINE_GRAIN_SYSTEM | CL_DEVICE_SVM_ATOMICS,
        .uses_host_memory = true,
        .runs_on_host_cores = true,
    };
    cpu_describe_host(&capabilities->target);
    machine_describe(capabilities, &root.processors);
    capabilities->vector_bytes = capabilities->target.vector_bits / 8;
    /* The system and the process need memory too. */
    capabilities->max_allocation = capabilities->memory_size / 8 * 7;
    derive_uuid(capabilities);
    cpu_memory_start(capabilities->memory_size);

    add_device(&root);
    pthread_atfork(take_lock, release_lock, forget_pools);
}

/* Every call finds the same device, so that another back end can be layered on this one. */
static size_t discover(struct device **found, size_t capacity, struct bytes *unavailable_reasons)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    (void)capacity, (void)unavailable_reasons;
    pthread_once(&once, create_root);
    found[0] = &root.device;
    return 1;
}

const struct backend cpu_backend = {CL_DEVICE_TYPE_CPU, CPU_FEATURES, .discover = discover};
