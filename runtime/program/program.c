/* Creates and destroys programs, and loads their binaries. */
#include "runtime/program/program.h"

#include "runtime/core/error.h"

#include <stdlib.h>

static void destroy_program(struct object *object)
{
    cl_program program = (cl_program)object;

    for (struct program_build *build = program->builds; build < program->builds + program->device_count;
         build++) {
        object_unref_internal(build->executable);
        if (build->module)
            module_release(build->module);
        bytes_free(&build->options);
        bytes_free(&build->log);
        object_unref_internal(build->device);
    }
    free(program->constants);
    bytes_free(&program->text);
    mutex_destroy(&program->lock);
    object_unref_internal(program->context);
    free(program);
}

cl_int program_create(cl_context context, enum program_origin origin, struct device_list devices,
                      cl_program *program)
{
    cl_program created = calloc(1, sizeof *created + devices.count * sizeof created->builds[0]);
    if (!created)
        return refuse_no_memory(context);

    object_init(&created->object, OBJECT_PROGRAM, destroy_program);
    created->context = object_ref_internal(context);
    created->origin = origin;
    created->device_count = devices.count;
    mutex_init(&created->lock, LOCK_PROGRAM);
    for (cl_uint i = 0; i < devices.count; i++)
        created->builds[i] = (struct program_build){.device = object_ref_internal(devices.devices[i]),
                                                    .status = CL_BUILD_NONE};
    *program = created;
    return CL_SUCCESS;
}

struct program_build *program_find_build(cl_program program, cl_device_id device)
{
    for (; device; device = device->parent)
        for (cl_uint i = 0; i < program->device_count; i++)
            if (program->builds[i].device == device)
                return &program->builds[i];
    return NULL;
}

cl_int program_load(cl_program program, cl_uint index, const void *binary, size_t size)
{
    struct program_build *build = &program->builds[index];
    struct bytes log = {0};
    enum compiler_status loaded =
        compiler_load(&device_capabilities(build->device->root)->target, binary, size, &build->module, &log);

    cl_int status = CL_SUCCESS;
    if (loaded == COMPILER_NO_MEMORY)
        status = refuse_no_memory(program->context);
    else if (loaded != COMPILER_OK)
        status = refuse(program->context, CL_INVALID_BINARY, "binary %u: %s", index, bytes_text(&log));
    bytes_free(&log);
    return status;
}

struct executable *program_ref_executable(cl_program program)
{
    struct executable *executable = NULL;
    mutex_lock(&program->lock);
    for (cl_uint i = 0; i < program->device_count && !executable; i++)
        executable = object_ref_internal(program->builds[i].executable);
    mutex_unlock(&program->lock);
    return executable;
}
