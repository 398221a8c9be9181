/* Device-side enqueue: validates what a kernel asks for, and adds it to the kernel's launch tree. A device
 * queue is only a name: all are out of order, and a child always waits for its parent's kernel, which
 * every enqueue flag allows. */
#include "devices/cpu/enqueue/enqueue.h"

#include "devices/common/range.h"
#include "devices/cpu/enqueue/launch_tree.h"
#include "devices/variants/variants.h"

#include <string.h>

/* OpenCL C's CLK_* codes. */
enum {
    ENQUEUED = 0,
    INVALID_ARGUMENT_SIZE = -51,
    OUT_OF_RESOURCES = -5,
    INVALID_WAIT_LIST = -57,
    ENQUEUE_FAILURE = -101,
    INVALID_QUEUE = -102,
    INVALID_RANGE = -160,
    QUEUE_FULL = -161,
};

/* The layout of OpenCL C's ndrange_t. */
struct range {
    uint32_t dimensions;
    uint64_t offset[3], size[3], local_size[3];
};

/* The header of a block literal, which Clang puts before the captured variables. */
struct literal {
    uint32_t size, alignment;
};

/* The launch whose kernel the current thread runs. */
static _Thread_local struct child_command *running;

void enqueue_enter(struct device_op *op)
{
    running = CONTAINER_OF(op, struct child_command, op);
}

static const struct device_capabilities *capabilities(void)
{
    return &running->tree->device->capabilities;
}

/* ---- Events ---- */

/* CLK_NULL_EVENT has all bits set. */
static bool is_event(const struct child_command *event)
{
    return event && (uintptr_t)event != UINTPTR_MAX;
}

static struct child_command *create_user_event(void)
{
    struct child_command *event = launch_tree_create_command(running->tree, 0);
    return event && launch_tree_add(event, NULL, NULL, 0, true) ? event : host_pointer_at(UINTPTR_MAX);
}

static void retain_event(struct child_command *event)
{
    if (is_event(event))
        child_command_retain(event);
}

static void release_event(struct child_command *event)
{
    if (is_event(event))
        child_command_release(event);
}

static void set_user_event_status(struct child_command *event, int status)
{
    if (is_event(event) && status <= 0)
        child_command_set_user_event(event, status < 0);
}

static void capture_times(struct child_command *event, int name, uint64_t times[2])
{
    (void)name;
    if (is_event(event) && times)
        child_command_capture_times(event, times);
}

/* ---- Commands ---- */

/* The arguments that enqueue_kernel and enqueue_marker have in common. */
struct request {
    const void *queue;
    uint32_t wait_count;
    struct child_command *const *waits;
    struct child_command **event;
};

static int check_request(const struct request *request)
{
    if (!request->queue)
        return INVALID_QUEUE;
    if (!request->waits != !request->wait_count)
        return INVALID_WAIT_LIST;
    for (uint32_t i = 0; i < request->wait_count; i++)
        if (!is_event(request->waits[i]) || request->waits[i]->tree != running->tree)
            return INVALID_WAIT_LIST;
    return ENQUEUED;
}

static int add_command(const struct request *request, struct child_command *command)
{
    if (!command || !launch_tree_add(command, running, request->waits, request->wait_count, request->event))
        return QUEUE_FULL;
    if (request->event)
        *request->event = command;
    return ENQUEUED;
}

/* The specification keeps the precise codes for programs that are built with -g. */
static int reported(int code)
{
    return code == ENQUEUED || variants_module(running->op.launch.program)->options.debug ? code
                                                                                          : ENQUEUE_FAILURE;
}

static int enqueue_marker(const void *queue, uint32_t wait_count, struct child_command *const *waits,
                          struct child_command **event)
{
    struct request request = {queue, wait_count, waits, event};
    int code = wait_count ? check_request(&request) : INVALID_WAIT_LIST;
    return reported(code ? code : add_command(&request, launch_tree_create_command(running->tree, 0)));
}

/* ---- Launches ---- */

static int describe_range(const struct range *range, struct launch_header *header)
{
    if (!range->dimensions || range->dimensions > 3)
        return INVALID_RANGE;
    header->dimensions = range->dimensions;
    uint64_t group_size = 1, items = 1;
    for (uint32_t d = 0; d < 3; d++) {
        bool is_used = d < range->dimensions;
        uint64_t size = is_used ? range->size[d] : 1, offset = is_used ? range->offset[d] : 0;
        uint64_t local_size = is_used ? range->local_size[d] : 1;
        if (local_size > capabilities()->max_local_size[d] || size + offset < size ||
            __builtin_mul_overflow(items, size, &items))
            return INVALID_RANGE;
        header->global_size[d] = size;
        header->global_offset[d] = offset;
        header->enqueued_local_size[d] = local_size;
        group_size *= local_size;
    }
    if (!group_size)
        header->enqueued_local_size[0] = 0;
    return group_size <= capabilities()->target.max_group_size ? ENQUEUED : INVALID_RANGE;
}

struct block {
    const struct kernel_description *kernel;
    const void *literal;
    uint32_t size, alignment;
    const uint64_t *local_sizes; /* The sizes of the local memory arguments, which follow the literal. */
};

static int check_local_memory(const struct block *block)
{
    uint64_t total = block->kernel->static_local_size, most = capabilities()->local_memory_size;
    for (uint32_t i = 0; i + 1 < block->kernel->argument_count; i++) {
        if (!block->local_sizes[i])
            return INVALID_ARGUMENT_SIZE;
        total = round_up(total, MEMORY_ALIGNMENT) + MIN(block->local_sizes[i], most + 1);
    }
    return total <= most ? ENQUEUED : OUT_OF_RESOURCES;
}

/* Fills in the child's argument block. A captured image is an offset into the root launch's argument
 * block, so the slots before the block's own are copied from the parent. */
static void fill_slots(const struct block *block, struct launch_op *launch, uint64_t literal)
{
    const struct launch_op *parent = &running->op.launch;
    const struct argument_description *arguments = block->kernel->arguments;
    char *slots = (char *)launch->block;
    memcpy(launch->block + 1, parent->block + 1,
           MIN(parent->kernel->block_size, arguments[0].offset) - sizeof *launch->block);
    memcpy(slots + arguments[0].offset, &literal, sizeof literal);
    for (uint32_t i = 1; i < block->kernel->argument_count; i++) {
        uint64_t offset = round_up(launch->dynamic_local_size, MEMORY_ALIGNMENT);
        memcpy(slots + arguments[i].offset, &offset, sizeof offset);
        launch->dynamic_local_size = offset + block->local_sizes[i - 1];
    }
}

/* Returns NULL if memory runs out. A launch over an empty range becomes a marker. */
static struct child_command *create_launch(const struct block *block, const struct launch_header *range)
{
    if (!range_item_count(range))
        return launch_tree_create_command(running->tree, 0);
    uint64_t alignment = MAX(block->alignment, sizeof(uint64_t));
    struct child_command *command =
        launch_tree_create_command(running->tree, block->kernel->block_size + alignment + block->size);
    if (!command)
        return NULL;
    const struct launch_op *parent = &running->op.launch;
    struct launch_op *launch = &command->op.launch;
    command->op.kind = OP_LAUNCH;
    *launch = (struct launch_op){.program = parent->program,
                                 .kernel = block->kernel,
                                 .block = (struct launch_header *)child_command_extra(command),
                                 .flush_denormals = parent->flush_denormals,
                                 .default_queue = parent->default_queue,
                                 .exclusive_arguments = 1};
    *launch->block = *range;
    launch->block->printf_buffer = parent->block->printf_buffer;
    launch->block->globals = parent->block->globals;

    uint64_t literal = round_up((uintptr_t)launch->block + block->kernel->block_size, alignment);
    if (block->size)
        memcpy(host_pointer_at(literal), block->literal, block->size);
    fill_slots(block, launch, literal);
    struct device *device = running->tree->device;
    if (!range->enqueued_local_size[0])
        device->functions->choose_local_size(device, launch, NULL);
    return command;
}

/* `number` counts the module's blocks from 1. */
static int enqueue_block(const void *queue, int flags, const struct range *range, uint32_t wait_count,
                         struct child_command *const *waits, struct child_command **event, uintptr_t number,
                         const void *literal, uint32_t size, uint32_t alignment, uint32_t local_count,
                         const uint64_t *local_sizes)
{
    (void)flags;
    const struct module_description *module = variants_module(running->op.launch.program);
    if (number - 1 >= module->block_count)
        return ENQUEUE_FAILURE;
    struct request request = {queue, wait_count, waits, event};
    struct block block = {&module->kernels[module->kernel_count + number - 1], literal, size, alignment,
                          local_sizes};
    struct launch_header header = {0};
    int code =
        local_count + 1 == block.kernel->argument_count ? check_request(&request) : INVALID_ARGUMENT_SIZE;
    code = code ? code : describe_range(range, &header);
    code = code ? code : check_local_memory(&block);
    return reported(code ? code : add_command(&request, create_launch(&block, &header)));
}

/* ---- The four forms of enqueue_kernel that Clang emits ---- */

static int enqueue_full(const void *queue, int flags, const struct range *range, uint32_t wait_count,
                        struct child_command *const *waits, struct child_command **event, uintptr_t number,
                        const struct literal *literal, uint32_t local_count, const uint64_t *local_sizes)
{
    return enqueue_block(queue, flags, range, wait_count, waits, event, number, literal, literal->size,
                         literal->alignment, local_count, local_sizes);
}

static int enqueue_with_events(const void *queue, int flags, const struct range *range, uint32_t wait_count,
                               struct child_command *const *waits, struct child_command **event,
                               uintptr_t number, const struct literal *literal)
{
    return enqueue_full(queue, flags, range, wait_count, waits, event, number, literal, 0, NULL);
}

static int enqueue_with_local_memory(const void *queue, int flags, const struct range *range,
                                     uintptr_t number, const struct literal *literal, uint32_t local_count,
                                     const uint64_t *local_sizes)
{
    return enqueue_full(queue, flags, range, 0, NULL, NULL, number, literal, local_count, local_sizes);
}

static int enqueue_basic(const void *queue, int flags, const struct range *range, uintptr_t number,
                         const struct literal *literal)
{
    return enqueue_full(queue, flags, range, 0, NULL, NULL, number, literal, 0, NULL);
}

/* ---- Queries. Kernels pass a block as well, which is ignored because no answer depends on it. ---- */

static const void *default_queue(void)
{
    return running->op.launch.default_queue;
}

static uint32_t max_group_size(void)
{
    return capabilities()->target.max_group_size;
}

static uint32_t sub_group_size(void)
{
    return capabilities()->target.sub_group_size;
}

static uint32_t sub_group_count(const struct range *range)
{
    struct launch_header header = {0};
    if (describe_range(range, &header) != ENQUEUED)
        return 0;
    struct device *device = running->tree->device;
    struct launch_op launch = {.kernel = &(struct kernel_description){.observes_groups = true},
                               .block = &header};
    const uint32_t *size = header.enqueued_local_size;
    if (!size[0])
        device->functions->choose_local_size(device, &launch, NULL);
    return divide_up((uint64_t)size[0] * size[1] * size[2], sub_group_size());
}

#define FUNCTION(name, function) {name, (void (*)(void))(function)}

const struct host_function enqueue_functions[] = {
    FUNCTION("__enqueue_block", enqueue_block),
    FUNCTION("__enqueue_kernel_basic", enqueue_basic),
    FUNCTION("__enqueue_kernel_basic_events", enqueue_with_events),
    FUNCTION("__enqueue_kernel_varargs", enqueue_with_local_memory),
    FUNCTION("__enqueue_kernel_events_varargs", enqueue_full),
    FUNCTION("_Z14enqueue_marker9ocl_queuejPK12ocl_clkeventPS0_", enqueue_marker),
    FUNCTION("_Z17create_user_eventv", create_user_event),
    FUNCTION("_Z14is_valid_event12ocl_clkevent", is_event),
    FUNCTION("_Z12retain_event12ocl_clkevent", retain_event),
    FUNCTION("_Z13release_event12ocl_clkevent", release_event),
    FUNCTION("_Z21set_user_event_status12ocl_clkeventi", set_user_event_status),
    FUNCTION("_Z28capture_event_profiling_info12ocl_clkeventiPU3AS1v", capture_times),
    FUNCTION("_Z17get_default_queuev", default_queue),
    FUNCTION("__get_kernel_work_group_size_impl", max_group_size),
    FUNCTION("__get_kernel_preferred_work_group_size_multiple_impl", sub_group_size),
    FUNCTION("__get_kernel_max_sub_group_size_for_ndrange_impl", sub_group_size),
    FUNCTION("__get_kernel_sub_group_count_for_ndrange_impl", sub_group_count),
    {NULL, NULL},
};
