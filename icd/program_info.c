/* The queries of programs. An answer is copied under the program's lock and returned after the lock is
 * released, because a refusal calls the application's callback. */
#include "icd/info.h"
#include "runtime/program/program.h"

#include <string.h>

static cl_int answer_devices(struct info out, cl_program program)
{
    TRY(info_reserve(out, program->device_count * sizeof(cl_device_id)));
    for (cl_uint i = 0; out.value && i < program->device_count; i++)
        ((cl_device_id *)out.value)[i] = program->builds[i].device;
    return CL_SUCCESS;
}

static cl_int answer_binaries(struct info out, cl_program program, bool wants_sizes)
{
    TRY(info_reserve(out, program->device_count * (wants_sizes ? sizeof(size_t) : sizeof(char *))));
    mutex_lock(&program->lock);
    for (cl_uint i = 0; out.value && i < program->device_count; i++) {
        size_t size = 0;
        const struct module *module = program->builds[i].module;
        const void *binary = module ? module_binary(module, &size) : NULL;
        if (wants_sizes)
            ((size_t *)out.value)[i] = size;
        else if (binary && ((char **)out.value)[i])
            memcpy(((char **)out.value)[i], binary, size);
    }
    mutex_unlock(&program->lock);
    return CL_SUCCESS;
}

static cl_int answer_from_module(struct info out, const struct module_description *module,
                                 cl_program_info name)
{
    if (name == CL_PROGRAM_NUM_KERNELS)
        return info_size(out, module->kernel_count);
    if (name != CL_PROGRAM_KERNEL_NAMES)
        return info_uint(out, CL_FALSE);
    struct bytes names = {0};
    for (uint32_t i = 0; i < module->kernel_count; i++)
        bytes_print(&names, "%s%s", i ? ";" : "", module->kernels[i].name);
    return info_take_text(out, &names);
}

static cl_int answer_from_executable(struct info out, cl_program program, cl_program_info name)
{
    struct executable *executable = program_ref_executable(program);
    if (!executable)
        return refuse(program->context, CL_INVALID_PROGRAM_EXECUTABLE, "the program has not been built");
    cl_int status = answer_from_module(out, executable->description, name);
    object_unref_internal(executable);
    return status;
}

cl_int clGetProgramInfo(cl_program program, cl_program_info param_name, size_t param_value_size,
                        void *param_value, size_t *param_value_size_ret)
{
    API_ENTRY();
    TRY(validate_object(program, OBJECT_PROGRAM));

    struct info out = {program->context, param_value_size, param_value, param_value_size_ret};
    const char *text = bytes_text(&program->text);
    switch (param_name) {
    case CL_PROGRAM_REFERENCE_COUNT:            return info_uint(out, object_references(program));
    case CL_PROGRAM_CONTEXT:                    return info_pointer(out, program->context);
    case CL_PROGRAM_NUM_DEVICES:                return info_uint(out, program->device_count);
    case CL_PROGRAM_DEVICES:                    return answer_devices(out, program);
    case CL_PROGRAM_SOURCE:                     return info_text(out, program->origin == PROGRAM_SOURCE ? text : "");
    case CL_PROGRAM_IL:                         return info_bytes(out, text, program->origin == PROGRAM_IL ? program->text.size : 0);
    case CL_PROGRAM_BINARY_SIZES:               return answer_binaries(out, program, true);
    case CL_PROGRAM_BINARIES:                   return answer_binaries(out, program, false);
    case CL_PROGRAM_NUM_KERNELS:
    case CL_PROGRAM_KERNEL_NAMES:
    case CL_PROGRAM_SCOPE_GLOBAL_CTORS_PRESENT:
    case CL_PROGRAM_SCOPE_GLOBAL_DTORS_PRESENT: return answer_from_executable(out, program, param_name);
    default:                                    return info_unknown(out, param_name);
    }
}

static cl_int answer_build_text(struct info out, cl_program program, const struct bytes *text)
{
    struct bytes copy = {0};
    mutex_lock(&program->lock);
    bytes_append(&copy, bytes_text(text), text->size);
    mutex_unlock(&program->lock);
    return info_take_text(out, &copy);
}

static cl_program_binary_type binary_type(const struct module *module)
{
    static const cl_program_binary_type types[] = {
        [MODULE_OBJECT] = CL_PROGRAM_BINARY_TYPE_COMPILED_OBJECT,
        [MODULE_LIBRARY] = CL_PROGRAM_BINARY_TYPE_LIBRARY,
        [MODULE_EXECUTABLE] = CL_PROGRAM_BINARY_TYPE_EXECUTABLE,
    };
    return module ? types[module_describe(module)->stage] : CL_PROGRAM_BINARY_TYPE_NONE;
}

cl_int clGetProgramBuildInfo(cl_program program, cl_device_id device, cl_program_build_info param_name,
                             size_t param_value_size, void *param_value, size_t *param_value_size_ret)
{
    API_ENTRY();
    TRY(validate_object(program, OBJECT_PROGRAM));
    TRY(validate_object(device, OBJECT_DEVICE));
    const struct program_build *build = program_find_build(program, device);
    if (!build)
        return refuse(program->context, CL_INVALID_DEVICE, "the device is not one of the program's");

    mutex_lock(&program->lock);
    cl_build_status status = build->status;
    cl_program_binary_type type = binary_type(build->module);
    size_t globals_size = build->module ? module_describe(build->module)->globals_size : 0;
    mutex_unlock(&program->lock);

    struct info out = {program->context, param_value_size, param_value, param_value_size_ret};
    switch (param_name) {
    case CL_PROGRAM_BUILD_STATUS:                     return info_uint(out, status);
    case CL_PROGRAM_BUILD_OPTIONS:                    return answer_build_text(out, program, &build->options);
    case CL_PROGRAM_BUILD_LOG:                        return answer_build_text(out, program, &build->log);
    case CL_PROGRAM_BINARY_TYPE:                      return info_uint(out, type);
    case CL_PROGRAM_BUILD_GLOBAL_VARIABLE_TOTAL_SIZE: return info_size(out, globals_size);
    default:                                          return info_unknown(out, param_name);
    }
}
