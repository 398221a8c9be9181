/* Creates and clones kernel objects, and works out their limits and local memory. */
#include "runtime/program/kernel.h"

#include "runtime/core/error.h"

#include <stdlib.h>
#include <string.h>

static void destroy_kernel(struct object *object)
{
    cl_kernel kernel = (cl_kernel)object;
    cl_program program = kernel->program;

    mutex_lock(&program->lock);
    WEFT_ASSERT(program->kernel_count > 0);
    program->kernel_count--;
    mutex_unlock(&program->lock);
    for (cl_uint i = 0; i < program->device_count; i++)
        object_unref_internal(kernel->instances[i].executable);
    bytes_free(&kernel->device_pointers);
    free(kernel->arguments);
    object_unref_internal(program);
    free(kernel);
}

/* Attaches a new kernel to its program. Returns whether the program has any executable. */
static bool attach(cl_kernel kernel, const char *name)
{
    cl_program program = kernel->program;
    bool is_built = false;

    mutex_lock(&program->lock);
    program->kernel_count++;
    for (cl_uint i = 0; i < program->device_count; i++) {
        const struct program_build *build = &program->builds[i];
        struct kernel_instance *instance = &kernel->instances[i];
        if (build->status != CL_BUILD_SUCCESS || !build->executable)
            continue;
        is_built = true;
        instance->description = executable_find_kernel(build->executable, name);
        if (instance->description) {
            instance->executable = object_ref_internal(build->executable);
            kernel->description = kernel->description ? kernel->description : instance->description;
        }
    }
    mutex_unlock(&program->lock);
    return is_built;
}

static bool have_same_arguments(const struct kernel_description *first,
                                const struct kernel_description *second)
{
    if (first->argument_count != second->argument_count)
        return false;
    for (uint32_t i = 0; i < first->argument_count; i++) {
        const struct argument_description *a = &first->arguments[i], *b = &second->arguments[i];
        if (a->kind != b->kind || a->offset != b->offset || a->size != b->size || a->access != b->access)
            return false;
    }
    return true;
}

static size_t arguments_size(const struct kernel_description *description)
{
    return description->argument_count * sizeof(struct kernel_argument) + description->block_size;
}

static cl_int set_up(cl_kernel kernel, const char *name)
{
    cl_context context = kernel->context;
    if (!attach(kernel, name))
        return refuse(context, CL_INVALID_PROGRAM_EXECUTABLE, "the program has not been built");
    if (!kernel->description)
        return refuse(context, CL_INVALID_KERNEL_NAME, "the program has no kernel named '%.200s'", name);
    for (cl_uint i = 0; i < kernel->program->device_count; i++) {
        const struct kernel_description *other = kernel->instances[i].description;
        if (other && !have_same_arguments(kernel->description, other))
            return refuse(context, CL_INVALID_KERNEL_DEFINITION,
                          "kernel '%s' does not have the same arguments on all devices", name);
    }

    kernel->arguments = calloc(1, arguments_size(kernel->description));
    if (!kernel->arguments)
        return refuse_no_memory(context);
    kernel->block = (char *)(kernel->arguments + kernel->description->argument_count);
    return CL_SUCCESS;
}

/* With several devices, a kernel may never run on this one, whose driver then need not start. */
static void preload(cl_kernel kernel)
{
    if (kernel->program->device_count > 1)
        return;
    const struct executable *executable = kernel->instances[0].executable;
    struct device *backend = executable->device->backend;
    if (backend->functions->preload_kernel)
        backend->functions->preload_kernel(backend, executable->program, kernel->description);
}

cl_int kernel_create(cl_program program, const char *name, cl_kernel *kernel)
{
    cl_kernel created = calloc(1, sizeof *created + program->device_count * sizeof *created->instances);
    if (!created)
        return refuse_no_memory(program->context);

    object_init(&created->object, OBJECT_KERNEL, destroy_kernel);
    created->context = program->context;
    created->program = object_ref_internal(program);
    created->instances = (struct kernel_instance *)(created + 1);
    cl_int status = set_up(created, name);
    if (status != CL_SUCCESS) {
        object_release(created);
        return status;
    }
    preload(created);
    *kernel = created;
    return CL_SUCCESS;
}

cl_int kernel_clone(cl_kernel original, cl_kernel *kernel)
{
    cl_kernel clone = NULL;
    TRY(kernel_create(original->program, original->description->name, &clone));
    memcpy(clone->arguments, original->arguments, arguments_size(original->description));
    if (original->device_pointers.size)
        bytes_append(&clone->device_pointers, original->device_pointers.data, original->device_pointers.size);
    if (clone->device_pointers.failed) {
        object_release(clone);
        return refuse_no_memory(original->context);
    }
    *kernel = clone;
    return CL_SUCCESS;
}

struct kernel_instance *kernel_find_instance(cl_kernel kernel, cl_device_id device)
{
    cl_program program = kernel->program;
    for (; device; device = device->parent)
        for (cl_uint i = 0; i < program->device_count; i++)
            if (program->builds[i].device == device && kernel->instances[i].executable)
                return &kernel->instances[i];
    return NULL;
}

cl_int kernel_limit(struct kernel_instance *instance, enum kernel_limit limit, uint64_t *value)
{
    const struct executable *executable = instance->executable;
    struct device *backend = executable->device->backend;
    struct bytes log = {0};
    enum device_status status = backend->functions->kernel_limit(backend, executable->program,
                                                                 instance->description, limit, value, &log);
    TRY(report_device_log(executable->context, status, &log));

    const uint32_t *required = instance->description->required_local_size;
    if (limit == KERNEL_MAX_GROUP_SIZE && required[0])
        *value = MIN(*value, (uint64_t)required[0] * required[1] * required[2]);
    return CL_SUCCESS;
}

/* Kernels cast local pointers to wider types, so the alignment also follows from the size: an array's size is
 * a multiple of its element's alignment. */
static uint64_t local_alignment(const struct argument_description *argument, uint64_t size)
{
    uint64_t from_size = MIN(size & -size, 128);
    return MAX(MAX(argument->pointee_alignment, 16), from_size);
}

uint64_t kernel_place_local_arguments(cl_kernel kernel, char *block)
{
    uint64_t end = 0;
    for (uint32_t i = 0; i < kernel->description->argument_count; i++) {
        const struct argument_description *argument = &kernel->description->arguments[i];
        uint64_t size = kernel->arguments[i].local_size;
        if (argument->kind != ARGUMENT_LOCAL)
            continue;
        if (size > INT64_MAX || end > INT64_MAX / 2)
            return UINT64_MAX;
        uint64_t offset = round_up(end, local_alignment(argument, size));
        if (block)
            memcpy(block + argument->offset, &offset, sizeof offset);
        end = offset + size;
    }
    return end;
}
