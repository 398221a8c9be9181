/* The entry points that make, build and release programs. */
#include "runtime/program/program.h"

#include "icd/validate.h"

#include <stdlib.h>
#include <string.h>

typedef void(CL_CALLBACK *build_notify)(cl_program, void *);

/* Hands a new program to the application, or releases it if `status` is an error. */
static cl_program deliver(cl_program program, cl_int status, cl_int *errcode_ret)
{
    set_status(errcode_ret, status);
    if (status == CL_SUCCESS)
        return program;
    if (program)
        object_release(program);
    return NULL;
}

static struct device_list devices_of(cl_context context)
{
    return (struct device_list){context->devices, context->device_count};
}

static cl_int validate_devices(cl_context context, struct device_list list)
{
    if (!list.devices || !list.count)
        return refuse(context, CL_INVALID_VALUE, "device_list is NULL or empty");
    for (cl_uint i = 0; i < list.count; i++)
        TRY(validate_context_device(context, list.devices[i]));
    return CL_SUCCESS;
}

/* ---- Creating ---- */

/* A string is often a whole file: it may start with a byte order mark, and its length may count a NUL. */
static void append_source(struct bytes *source, const char *text, size_t length)
{
    static const char mark[] = "\xef\xbb\xbf";
    const char *end = text + length;
    if (source->size && length >= strlen(mark) && !memcmp(text, mark, strlen(mark)))
        text += strlen(mark);
    while (text < end) {
        size_t run = strnlen(text, end - text);
        bytes_append(source, text, run);
        text += MIN(run + 1, (size_t)(end - text));
    }
}

static cl_int create_with_source(cl_context context, cl_uint count, const char **strings,
                                 const size_t *lengths, cl_program *program)
{
    TRY(validate_object(context, OBJECT_CONTEXT));
    if (!count || !strings)
        return refuse(context, CL_INVALID_VALUE, "strings is NULL or empty");
    for (cl_uint i = 0; i < count; i++)
        if (!strings[i])
            return refuse(context, CL_INVALID_VALUE, "strings[%u] is NULL", i);

    TRY(program_create(context, PROGRAM_SOURCE, devices_of(context), program));
    for (cl_uint i = 0; i < count; i++)
        append_source(&(*program)->text, strings[i], lengths && lengths[i] ? lengths[i] : strlen(strings[i]));
    return (*program)->text.failed ? refuse_no_memory(context) : CL_SUCCESS;
}

cl_program clCreateProgramWithSource(cl_context context, cl_uint count, const char **strings,
                                     const size_t *lengths, cl_int *errcode_ret)
{
    API_ENTRY();
    cl_program program = NULL;
    cl_int status = create_with_source(context, count, strings, lengths, &program);
    return deliver(program, status, errcode_ret);
}

static cl_int inspect_il(cl_program program)
{
    struct bytes log = {0};
    enum compiler_status inspected = compiler_inspect_spirv(
        program->text.data, program->text.size, &program->constants, &program->constant_count, &log);
    cl_int status = inspected == COMPILER_OK ? CL_SUCCESS
                    : inspected == COMPILER_NO_MEMORY
                        ? refuse_no_memory(program->context)
                        : refuse(program->context, CL_INVALID_VALUE, "%.*s",
                                 (int)strcspn(bytes_text(&log), "\n"), bytes_text(&log));
    bytes_free(&log);
    return status;
}

static cl_int create_with_il(cl_context context, const void *il, size_t length, cl_program *program)
{
    TRY(validate_object(context, OBJECT_CONTEXT));
    if (!il || !length)
        return refuse(context, CL_INVALID_VALUE, "il is NULL or empty");

    TRY(program_create(context, PROGRAM_IL, devices_of(context), program));
    bytes_append(&(*program)->text, il, length);
    return (*program)->text.failed ? refuse_no_memory(context) : inspect_il(*program);
}

cl_program clCreateProgramWithIL(cl_context context, const void *il, size_t length, cl_int *errcode_ret)
{
    API_ENTRY();
    cl_program program = NULL;
    cl_int status = create_with_il(context, il, length, &program);
    return deliver(program, status, errcode_ret);
}

static cl_int create_with_binary(cl_context context, struct device_list devices, const size_t *lengths,
                                 const unsigned char **binaries, cl_int *statuses, cl_program *program)
{
    TRY(validate_object(context, OBJECT_CONTEXT));
    TRY(validate_devices(context, devices));
    if (!lengths || !binaries)
        return refuse(context, CL_INVALID_VALUE, "lengths or binaries is NULL");

    TRY(program_create(context, PROGRAM_BINARY, devices, program));
    cl_int worst = CL_SUCCESS;
    for (cl_uint i = 0; i < devices.count; i++) {
        cl_int status = lengths[i] && binaries[i]
                            ? program_load(*program, i, binaries[i], lengths[i])
                            : refuse(context, CL_INVALID_VALUE, "binary %u is NULL or empty", i);
        if (statuses)
            statuses[i] = status;
        if (worst == CL_SUCCESS || status == CL_INVALID_VALUE)
            worst = status;
    }
    return worst;
}

cl_program clCreateProgramWithBinary(cl_context context, cl_uint num_devices, const cl_device_id *device_list,
                                     const size_t *lengths, const unsigned char **binaries,
                                     cl_int *binary_status, cl_int *errcode_ret)
{
    API_ENTRY();
    cl_program program = NULL;
    cl_int status = create_with_binary(context, (struct device_list){device_list, num_devices}, lengths,
                                       binaries, binary_status, &program);
    return deliver(program, status, errcode_ret);
}

static cl_int refuse_built_in_kernels(cl_context context, struct device_list devices)
{
    TRY(validate_object(context, OBJECT_CONTEXT));
    TRY(validate_devices(context, devices));
    return refuse(context, CL_INVALID_VALUE, "no device has built-in kernels");
}

cl_program clCreateProgramWithBuiltInKernels(cl_context context, cl_uint num_devices,
                                             const cl_device_id *device_list, const char *kernel_names,
                                             cl_int *errcode_ret)
{
    API_ENTRY();
    (void)kernel_names;
    set_status(errcode_ret, refuse_built_in_kernels(context, (struct device_list){device_list, num_devices}));
    return NULL;
}

cl_int clRetainProgram(cl_program program)
{
    API_ENTRY();
    return retain_handle(program, OBJECT_PROGRAM);
}

cl_int clReleaseProgram(cl_program program)
{
    API_ENTRY();
    return release_handle(program, OBJECT_PROGRAM);
}

cl_int clSetProgramReleaseCallback(cl_program program, build_notify pfn_notify, void *user_data)
{
    API_ENTRY();
    (void)pfn_notify, (void)user_data;
    TRY(validate_object(program, OBJECT_PROGRAM));
    return refuse(program->context, CL_INVALID_OPERATION,
                  "no device runs destructors of program-scope variables");
}

cl_int clSetProgramSpecializationConstant(cl_program program, cl_uint spec_id, size_t spec_size,
                                          const void *spec_value)
{
    API_ENTRY();
    TRY(validate_object(program, OBJECT_PROGRAM));
    if (program->origin != PROGRAM_IL)
        return refuse(program->context, CL_INVALID_PROGRAM,
                      "the program was not made from an intermediate language");

    struct compiler_constant *constant = program->constants, *end = constant + program->constant_count;
    while (constant < end && constant->id != spec_id)
        constant++;
    if (constant == end)
        return refuse(program->context, CL_INVALID_SPEC_ID, "the program has no specialization constant %u",
                      spec_id);
    if (!spec_value || spec_size != constant->size)
        return refuse(program->context, CL_INVALID_VALUE,
                      "specialization constant %u needs a value of %u bytes", spec_id, constant->size);
    mutex_lock(&program->lock);
    memcpy(&constant->value, spec_value, spec_size);
    constant->is_set = true;
    mutex_unlock(&program->lock);
    return CL_SUCCESS;
}

/* ---- Building ---- */

static cl_int validate_callback(cl_context context, build_notify notify, const void *data)
{
    if (!notify && data)
        return refuse(context, CL_INVALID_VALUE, "user_data is given without pfn_notify");
    return CL_SUCCESS;
}

static cl_int validate_build(cl_program program, struct device_list list, build_notify notify,
                             const void *data)
{
    TRY(validate_object(program, OBJECT_PROGRAM));
    TRY(validate_list(program->context, CL_INVALID_VALUE, "device_list", list.devices, list.count));
    TRY(validate_callback(program->context, notify, data));
    for (cl_uint i = 0; i < list.count; i++)
        if (!object_is(list.devices[i], OBJECT_DEVICE) || !program_find_build(program, list.devices[i]))
            return refuse(program->context, CL_INVALID_DEVICE,
                          "device_list[%u] is not a device of the program", i);
    return CL_SUCCESS;
}

/* Whether a call with this status got as far as building, so that there is a log and the callback is due. */
static bool has_begun(cl_int status)
{
    return status == CL_SUCCESS || status == CL_BUILD_PROGRAM_FAILURE ||
           status == CL_COMPILE_PROGRAM_FAILURE || status == CL_LINK_PROGRAM_FAILURE;
}

/* Builds are synchronous: the callback runs on the calling thread, just before the call returns. */
static cl_int build_and_notify(cl_program program, struct build_request request, build_notify notify,
                               void *data)
{
    if (!request.options)
        request.options = "";
    cl_int status = program_build(program, &request);
    WEFT_ASSERT(only_blocking_locks_are_held());
    if (notify && has_begun(status))
        notify(program, data);
    return status;
}

cl_int clBuildProgram(cl_program program, cl_uint num_devices, const cl_device_id *device_list,
                      const char *options, build_notify pfn_notify, void *user_data)
{
    API_ENTRY();
    struct build_request request = {{device_list, num_devices}, options, .stage = MODULE_EXECUTABLE};
    TRY(validate_build(program, request.devices, pfn_notify, user_data));
    if (program->origin == PROGRAM_LINKED)
        return refuse(program->context, CL_INVALID_OPERATION,
                      "a program made by clLinkProgram cannot be built");
    return build_and_notify(program, request, pfn_notify, user_data);
}

static cl_int validate_related_programs(cl_context context, const cl_program *programs, cl_uint count)
{
    for (cl_uint i = 0; i < count; i++) {
        TRY(validate_object(programs[i], OBJECT_PROGRAM));
        if (programs[i]->context != context)
            return refuse(context, CL_INVALID_CONTEXT, "program %u of the list belongs to another context",
                          i);
    }
    return CL_SUCCESS;
}

static cl_int validate_headers(cl_context context, const cl_program *headers, const char **names,
                               cl_uint count)
{
    TRY(validate_list(context, CL_INVALID_VALUE, "input_headers", headers, count));
    TRY(validate_list(context, CL_INVALID_VALUE, "header_include_names", names, count));
    TRY(validate_related_programs(context, headers, count));
    for (cl_uint i = 0; i < count; i++) {
        if (!names[i])
            return refuse(context, CL_INVALID_VALUE, "header_include_names[%u] is NULL", i);
        if (headers[i]->origin != PROGRAM_SOURCE)
            return refuse(context, CL_INVALID_OPERATION, "input_headers[%u] was not made from source", i);
    }
    return CL_SUCCESS;
}

cl_int clCompileProgram(cl_program program, cl_uint num_devices, const cl_device_id *device_list,
                        const char *options, cl_uint num_input_headers, const cl_program *input_headers,
                        const char **header_include_names, build_notify pfn_notify, void *user_data)
{
    API_ENTRY();
    struct build_request request = {{device_list, num_devices}, options, .stage = MODULE_OBJECT};
    TRY(validate_build(program, request.devices, pfn_notify, user_data));
    if (program->origin != PROGRAM_SOURCE && program->origin != PROGRAM_IL)
        return refuse(program->context, CL_INVALID_OPERATION, "the program has neither source nor IL");
    /* IL cannot include headers, so any that are given with it are ignored. */
    request.header_count = program->origin == PROGRAM_SOURCE ? num_input_headers : 0;
    if (program->origin == PROGRAM_SOURCE)
        TRY(validate_headers(program->context, input_headers, header_include_names, num_input_headers));

    struct compiler_header *headers = calloc(request.header_count + 1, sizeof *headers);
    if (!headers)
        return refuse_no_memory(program->context);
    for (size_t i = 0; i < request.header_count; i++)
        headers[i] = (struct compiler_header){header_include_names[i], bytes_text(&input_headers[i]->text),
                                              input_headers[i]->text.size};
    request.headers = headers;
    cl_int status = build_and_notify(program, request, pfn_notify, user_data);
    free(headers);
    return status;
}

static cl_int link_program(cl_context context, struct device_list devices, struct build_request request,
                           build_notify notify, void *data, cl_program *program)
{
    TRY(validate_object(context, OBJECT_CONTEXT));
    TRY(validate_list(context, CL_INVALID_VALUE, "device_list", devices.devices, devices.count));
    if (!request.inputs || !request.input_count)
        return refuse(context, CL_INVALID_VALUE, "input_programs is NULL or empty");
    TRY(validate_related_programs(context, request.inputs, request.input_count));
    TRY(validate_callback(context, notify, data));
    if (devices.count)
        TRY(validate_devices(context, devices));

    TRY(program_create(context, PROGRAM_LINKED, devices.count ? devices : devices_of(context), program));
    return build_and_notify(*program, request, notify, data);
}

cl_program clLinkProgram(cl_context context, cl_uint num_devices, const cl_device_id *device_list,
                         const char *options, cl_uint num_input_programs, const cl_program *input_programs,
                         build_notify pfn_notify, void *user_data, cl_int *errcode_ret)
{
    API_ENTRY();
    struct build_request request = {
        .options = options, .inputs = input_programs, .input_count = num_input_programs};
    cl_program program = NULL;
    cl_int status = link_program(context, (struct device_list){device_list, num_devices}, request, pfn_notify,
                                 user_data, &program);

    /* A link that failed still gives a program, for its log. */
    set_status(errcode_ret, status);
    return has_begun(status) ? program : deliver(program, status, errcode_ret);
}

/* The compiler keeps nothing between builds, so there is nothing to unload. */
cl_int clUnloadPlatformCompiler(cl_platform_id platform)
{
    API_ENTRY();
    return validate_object(platform, OBJECT_PLATFORM);
}

cl_int clUnloadCompiler(void)
{
    return CL_SUCCESS;
}
