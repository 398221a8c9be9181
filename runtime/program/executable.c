/* Creates executables, and initialises their program-scope variables. */
#include "runtime/program/executable.h"

#include "compiler/abi/check_abi.h"
#include "runtime/check/findings.h"
#include "runtime/check/kernel_checks.h"
#include "runtime/core/error.h"
#include "runtime/program/launch_buffers.h"

#include <stdlib.h>
#include <string.h>

static void destroy_executable(struct object *object)
{
    struct executable *executable = (struct executable *)object;
    struct device *backend = executable->device->backend;

    if (executable->globals)
        device_free(executable->device, MEMORY_DEVICE, executable->description->globals_size,
                    executable->globals_memory);
    launch_buffers_destroy_free_lists(executable);
    backend->functions->destroy_program(backend, executable->program);
    mutex_destroy(&executable->globals_lock);
    mutex_destroy(&executable->free_list_lock);
    object_unref_internal(executable->context);
    free(executable);
}

cl_int executable_create(cl_context context, cl_device_id device, struct module *module,
                         struct executable **executable)
{
    struct executable *created = calloc(1, sizeof *created);
    if (!created)
        return refuse_no_memory(context);

    struct device *backend = device->root->backend;
    enum device_status status = backend->functions->create_program(backend, module, &created->program);
    if (status != DEVICE_OK) {
        free(created);
        return report_device_status(context, status, "the device cannot take the program");
    }

    object_init(&created->object, OBJECT_PROGRAM, destroy_executable);
    object_keep_private(&created->object);
    created->context = object_ref_internal(context);
    created->device = device->root;
    created->module = module;
    created->description = module_describe(module);
    mutex_init(&created->globals_lock, LOCK_PROGRAM_GLOBALS);
    mutex_init(&created->free_list_lock, LOCK_LAUNCH_BUFFERS);
    *executable = created;
    return CL_SUCCESS;
}

const struct kernel_description *executable_find_kernel(const struct executable *executable, const char *name)
{
    const struct module_description *module = executable->description;
    for (uint32_t i = 0; i < module->kernel_count; i++)
        if (!strcmp(module->kernels[i].name, name))
            return &module->kernels[i];
    return NULL;
}

static cl_int run_launch(struct executable *executable, struct device_op *op)
{
    struct device *backend = executable->device->backend;
    struct launch_buffers launch_buffers = {.executable = executable};
    struct bytes log = {0};

    if (findings_are_on())
        kernel_checks_describe(&op->launch, executable->device, NULL);
    TRY(report_device_log(executable->context, backend->functions->prepare_launch(backend, &op->launch, &log),
                          &log));
    TRY(launch_buffers_acquire(&launch_buffers, &op->launch));
    cl_int status = device_run(executable->context, executable->device, op);
    TRY(launch_buffers_release(&launch_buffers, &op->launch, status == CL_SUCCESS));
    return status;
}

static cl_int run_initializer(struct executable *executable, uint64_t address)
{
    /* The initialiser has no arguments, so its block is the header and the slots for the checks. */
    alignas(128) union {
        char bytes[sizeof(struct launch_header) + CHECK_SLOTS_SIZE(0)];
        struct launch_header header;
    } block = {{0}};
    block.header = (struct launch_header){
        .global_size = {1, 1, 1}, .enqueued_local_size = {1, 1, 1}, .dimensions = 1, .globals = address};

    struct device_op op = {.kind = OP_LAUNCH};
    op.launch = (struct launch_op){.program = executable->program,
                                   .kernel = executable->description->initializer,
                                   .block = &block.header};
    return run_launch(executable, &op);
}

static cl_int create_globals(struct executable *executable)
{
    uint64_t size = executable->description->globals_size;
    struct device_memory *memory = &executable->globals_memory;
    TRY(device_allocate(executable->context, executable->device, MEMORY_DEVICE, size, memory));

    struct device_op zero = {.kind = OP_FILL};
    zero.fill = (struct fill_op){.to = {*memory, 0, size, size}, .size = {size, 1, 1}, .pattern_size = 1};
    cl_int status = device_run(executable->context, executable->device, &zero);
    if (status == CL_SUCCESS && executable->description->initializer)
        status = run_initializer(executable, memory->address);
    if (status == CL_SUCCESS)
        executable->globals = memory->address;
    else
        device_free(executable->device, MEMORY_DEVICE, size, *memory);
    return status;
}

cl_int executable_globals(struct executable *executable, uint64_t *address)
{
    cl_int status = CL_SUCCESS;
    if (executable->description->globals_size && !executable->globals) {
        mutex_lock(&executable->globals_lock);
        if (!executable->globals)
            status = create_globals(executable);
        mutex_unlock(&executable->globals_lock);
    }
    *address = executable->globals;
    return status;
}
