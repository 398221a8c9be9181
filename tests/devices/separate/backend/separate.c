/* A back end for tests alone, which shows that the runtime relies only on what devices/device.h promises. Its
 * accelerator runs the CPU's code, but has memory of its own, and no doubles, SVM or unified shared memory.
 * With TEST_MINIMAL_DEVICE=1 there is a second accelerator, which has no optional feature at all.
 *
 * A device's memory is one file that is mapped twice. Device addresses lie in one mapping, which is
 * inaccessible unless a kernel is running, so the host faults if it uses one as a pointer. Host pointers lie
 * in the other mapping, and a launch fails if it is given one as an address. Copies go by handle and offset,
 * and fail on a handle of another device. */
#include "base/mutex.h"
#include "compiler/abi/check_abi.h"
#include "devices/common/capabilities.h"
#include "devices/cpu/cpu_device.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { MEMORY_SIZE = 1 << 30, PRINTF_BUFFER_SIZE = 4 << 20 };

enum {
    USUAL_FEATURES = FEATURE_FP16 | FEATURE_IMAGES | FEATURE_GENERIC_ADDRESS_SPACE | FEATURE_INT64_ATOMICS |
                     FEATURE_FLOAT_ATOMICS | FEATURE_SEQ_CST_ATOMICS | FEATURE_ALL_DEVICES_ATOMICS |
                     FEATURE_SUB_GROUP_FORWARD_PROGRESS | FEATURE_KERNEL_CLOCK | FEATURE_PIPES |
                     FEATURE_MATRICES,
};

struct separate_device {
    struct device device;
    struct capability_lists lists;
    char *device_view, *host_view;

    struct mutex lock;  /* guards the members below */
    struct list blocks; /* in the order of their offsets */
    uint32_t running_launches;
};

/* An allocation, and what its handle points to. */
struct block {
    struct list link;
    struct separate_device *owner;
    uint64_t offset, size;
};

/* The copy of an op that the CPU device runs. */
struct forwarded_op {
    struct device_op op;
    struct device_op *original;
    struct separate_device *device;
};

static struct device *cpu;
static pid_t discovering_process;

static struct separate_device *separate_of(struct device *device)
{
    return CONTAINER_OF(device, struct separate_device, device);
}

/* ---- Memory ---- */

/* Puts the block into the first gap that is large enough. The device's lock is held. */
static bool place_block(struct separate_device *device, struct block *block)
{
    struct list *next = &device->blocks;
    LIST_FOR_EACH (node, &device->blocks) {
        const struct block *other = CONTAINER_OF(node, struct block, link);
        if (block->offset + block->size <= other->offset) {
            next = node;
            break;
        }
        block->offset = round_up(other->offset + other->size, MEMORY_ALIGNMENT);
    }
    if (block->size > MEMORY_SIZE - block->offset)
        return false;
    list_append(next, &block->link); /* The list is circular, so this inserts the block before `next`. */
    return true;
}

static enum device_status allocate(struct device *base, enum memory_kind kind, uint64_t size,
                                   struct device_memory *memory)
{
    WEFT_ASSERT(kind != MEMORY_SHARED);
    struct separate_device *device = separate_of(base);
    struct block *block = malloc(sizeof *block);
    if (!block)
        return DEVICE_NO_HOST_MEMORY;
    *block = (struct block){.owner = device, .size = size};

    mutex_lock(&device->lock);
    bool is_placed = place_block(device, block);
    mutex_unlock(&device->lock);
    if (!is_placed) {
        free(block);
        return DEVICE_NO_MEMORY;
    }
    *memory = (struct device_memory){.address = (uintptr_t)(device->device_view + block->offset),
                                     .host = kind == MEMORY_HOST ? device->host_view + block->offset : NULL,
                                     .handle = block};
    return DEVICE_OK;
}

static void free_memory(struct device *base, enum memory_kind kind, uint64_t size,
                        struct device_memory memory)
{
    struct separate_device *device = separate_of(base);
    struct block *block = memory.handle;
    WEFT_ASSERT(block->owner == device && block->size == size &&
                (kind == MEMORY_HOST) == (memory.host != NULL));

    mutex_lock(&device->lock);
    list_remove(&block->link);
    mutex_unlock(&device->lock);
    free(block);
}

/* ---- Ops ---- */

/* Rewrites a region as plain host memory. Returns false if it is not valid on this device. */
static bool resolve_region(struct separate_device *device, struct memory_region *region,
                           const uint64_t size[3])
{
    const struct block *block = region->memory.handle;
    if (!block)
        return region->memory.host != NULL;

    uint64_t span = (size[2] - 1) * region->slice_pitch + (size[1] - 1) * region->row_pitch + size[0];
    if (block->owner != device || region->offset + span > block->size)
        return false;
    region->memory = device_memory_at(device->host_view + block->offset);
    return true;
}

static bool is_null_or_device_address(const struct separate_device *device, const void *slot)
{
    uint64_t address = 0;
    memcpy(&address, slot, sizeof address);
    return !address || address - (uintptr_t)device->device_view <= MEMORY_SIZE;
}

static bool has_only_device_addresses(const struct separate_device *device, const struct launch_op *launch)
{
    const struct kernel_description *kernel = launch->kernel;
    const char *block = (const char *)launch->block;
    for (uint32_t i = 0; i < kernel->argument_count; i++) {
        enum argument_kind kind = kernel->arguments[i].kind;
        bool starts_with_address = kind == ARGUMENT_GLOBAL || kind == ARGUMENT_CONSTANT ||
                                   kind == ARGUMENT_IMAGE || kind == ARGUMENT_PIPE;
        if (starts_with_address && !is_null_or_device_address(device, block + kernel->arguments[i].offset))
            return false;
    }
    if (compiler_check_level() != CHECK_NOTHING) {
        const char *slots = block + kernel->block_size - CHECK_SLOTS_SIZE(kernel->argument_count);
        if (!is_null_or_device_address(device, slots + offsetof(struct check_slots, report)))
            return false;
    }
    return is_null_or_device_address(device, &launch->block->printf_buffer) &&
           is_null_or_device_address(device, &launch->block->globals);
}

static bool resolve_op(struct separate_device *device, struct device_op *op)
{
    switch (op->kind) {
    case OP_NOTHING: return true;
    case OP_COPY:
        return resolve_region(device, &op->copy.from, op->copy.size) &&
               resolve_region(device, &op->copy.to, op->copy.size);
    case OP_FILL:   return resolve_region(device, &op->fill.to, op->fill.size);
    case OP_LAUNCH: return has_only_device_addresses(device, &op->launch);
    default:        return false;
    }
}

static void open_device_view(struct separate_device *device)
{
    mutex_lock(&device->lock);
    if (device->running_launches++ == 0)
        mprotect(device->device_view, MEMORY_SIZE, PROT_READ | PROT_WRITE);
    mutex_unlock(&device->lock);
}

static void close_device_view(struct separate_device *device)
{
    mutex_lock(&device->lock);
    if (--device->running_launches == 0)
        mprotect(device->device_view, MEMORY_SIZE, PROT_NONE);
    mutex_unlock(&device->lock);
}

static void finish_forwarded(struct device_op *op, enum device_status status, const char *message)
{
    struct forwarded_op *forwarded = CONTAINER_OF(op, struct forwarded_op, op);
    struct device_op *original = forwarded->original;
    if (op->kind == OP_LAUNCH)
        close_device_view(forwarded->device);
    original->started = op->started;
    original->ended = op->ended;
    free(forwarded);
    original->finish(original, status, message);
}

static void submit(struct device *base, struct device_op *op)
{
    struct separate_device *device = separate_of(base);
    struct forwarded_op *forwarded = malloc(sizeof *forwarded);
    if (!forwarded) {
        op->finish(op, DEVICE_NO_HOST_MEMORY, "there is no room to forward the op");
        return;
    }
    *forwarded = (struct forwarded_op){*op, op, device};
    forwarded->op.finish = finish_forwarded;
    if (!resolve_op(device, &forwarded->op)) {
        free(forwarded);
        op->finish(op, DEVICE_FAULT, "the op names memory that the device cannot reach");
        return;
    }
    if (op->kind == OP_LAUNCH)
        open_device_view(device);
    cpu->functions->submit(cpu, &forwarded->op);
}

/* ---- What the CPU device does unchanged ---- */

static void flush(struct device *device, struct device_stream *stream)
{
    (void)device;
    cpu->functions->flush(cpu, stream);
}

static void wait_and_run(struct device *device, struct device_stream *stream, bool (*is_done)(void *),
                         void *argument)
{
    (void)device;
    cpu->functions->wait_and_run(cpu, stream, is_done, argument);
}

static enum device_status create_program(struct device *device, struct module *module,
                                         struct device_program **program)
{
    (void)device;
    return cpu->functions->create_program(cpu, module, program);
}

static void destroy_program(struct device *device, struct device_program *program)
{
    (void)device;
    cpu->functions->destroy_program(cpu, program);
}

static enum device_status kernel_limit(struct device *device, struct device_program *program,
                                       const struct kernel_description *kernel, enum kernel_limit limit,
                                       uint64_t *value, struct bytes *log)
{
    (void)device;
    return cpu->functions->kernel_limit(cpu, program, kernel, limit, value, log);
}

static enum device_status choose_local_size(struct device *device, const struct launch_op *launch,
                                            struct bytes *log)
{
    (void)device;
    return cpu->functions->choose_local_size(cpu, launch, log);
}

static enum device_status prepare_launch(struct device *device, struct launch_op *launch, struct bytes *log)
{
    (void)device;
    return cpu->functions->prepare_launch(cpu, launch, log);
}

static enum device_status explain(struct device *device, struct explain_query query,
                                  struct explanation *explanation, struct code_resources *resources,
                                  struct bytes *log)
{
    (void)device;
    return cpu->functions->explain(cpu, query, explanation, resources, log);
}

/* ---- Discovery ---- */

/* A child shares the file with its parent, so its writes would change the parent's buffers. */
static bool is_unusable_after_fork(struct device *device)
{
    (void)device;
    return getpid() != discovering_process;
}

static const struct device_functions functions = {
    .allocate = allocate,
    .free = free_memory,
    .submit = submit,
    .flush = flush,
    .wait_and_run = wait_and_run,
    .create_program = create_program,
    .destroy_program = destroy_program,
    .kernel_limit = kernel_limit,
    .choose_local_size = choose_local_size,
    .prepare_launch = prepare_launch,
    .explain = explain,
    .is_unusable_after_fork = is_unusable_after_fork,
};

static bool map_views(struct separate_device *device)
{
    int file = memfd_create("weft-separate-memory", MFD_CLOEXEC);
    if (file < 0)
        return false;
    bool is_sized = ftruncate(file, MEMORY_SIZE) == 0;
    device->device_view = mmap(NULL, MEMORY_SIZE, PROT_NONE, MAP_SHARED, file, 0);
    device->host_view = mmap(NULL, MEMORY_SIZE, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    close(file);
    return is_sized && device->device_view != MAP_FAILED && device->host_view != MAP_FAILED;
}

static void describe(struct separate_device *device, const char *name, uint32_t features)
{
    struct device_capabilities *has = &device->device.capabilities;
    *has = cpu->capabilities;
    capabilities_list(features, NULL, &device->lists);
    has->target.extensions = device->lists.extensions;
    has->target.features = device->lists.features;
    has->target.enqueue_functions = NULL;
    has->features = features;
    has->type = CL_DEVICE_TYPE_ACCELERATOR;
    snprintf(has->name, sizeof has->name, "%s", name);
    memcpy(has->uuid, has->name, sizeof has->uuid);
    has->memory_size = MEMORY_SIZE;
    has->max_allocation = MEMORY_SIZE / 2;
    has->printf_buffer_size = PRINTF_BUFFER_SIZE;
    has->svm = 0;
    has->uses_host_memory = false;
}

static size_t discover(struct device **found, size_t capacity, struct bytes *unavailable_reasons)
{
    static const struct {
        const char *name;
        uint32_t features;
    } models[] = {{"Separate memory", USUAL_FEATURES}, {"Minimal features", 0}};
    static struct separate_device devices[COUNT_OF(models)];

    discovering_process = getpid();
    cpu_backend.discover(&cpu, 1, unavailable_reasons);
    size_t count = MIN(capacity, environment_text("TEST_MINIMAL_DEVICE") ? 2U : 1U);
    for (size_t i = 0; i < count; i++) {
        struct separate_device *device = &devices[i];
        if (!map_views(device)) {
            bytes_print(unavailable_reasons, "%s is left out: its memory cannot be mapped\n", models[i].name);
            return i;
        }
        device->device.functions = &functions;
        describe(device, models[i].name, models[i].features);
        mutex_init(&device->lock, LOCK_DEVICE_FREE_LISTS);
        list_init(&device->blocks);
        found[i] = &device->device;
    }
    return count;
}

const struct backend separate_backend = {CL_DEVICE_TYPE_ACCELERATOR, 0, .discover = discover};
