/* Runs spirv-as and Clang in the scratch folder. */
#include "modules.h"

static struct module make(struct fixture *fixture, const char *input, const char *const *command)
{
    write_file(scratch_path(fixture, "input"), input, strlen(input));
    assert_succeeded(run_command(fixture, command, NULL));
    struct module module;
    module.bytes = read_file(fixture, scratch_path(fixture, "module.spv"), &module.size);
    return module;
}

struct module assemble(struct fixture *fixture, const char *text)
{
    return make(
        fixture, text,
        STRINGS("spirv-as", scratch_path(fixture, "input"), "-o", scratch_path(fixture, "module.spv")));
}

struct module compile(struct fixture *fixture, const char *source, const char *level)
{
    return make(fixture, source,
                STRINGS(CLANG, "-x", "cl", "-cl-std=CL2.0", "--target=spirv64", level, "-c",
                        scratch_path(fixture, "input"), "-o", scratch_path(fixture, "module.spv")));
}

static const char *or_empty(const char *text)
{
    return text ? text : "";
}

struct module assemble_kernel(struct fixture *fixture, struct parts parts)
{
    return assemble(
        fixture,
        format_text(
            fixture,
            "OpCapability Addresses\n OpCapability Kernel\n OpCapability Linkage\n OpCapability Int8\n"
            "OpCapability Int64\n %s\n"
            "%%std = OpExtInstImport \"OpenCL.std\"\n OpMemoryModel Physical64 OpenCL\n"
            "OpEntryPoint Kernel %%k \"k\" %%ids %s\n %s\n"
            "OpDecorate %%ids BuiltIn GlobalInvocationId\n %s\n"
            "%%void = OpTypeVoid\n %%bool = OpTypeBool\n %%uchar = OpTypeInt 8 0\n %%uint = OpTypeInt 32 0\n"
            "%%ulong = OpTypeInt 64 0\n %%float = OpTypeFloat 32\n %%ulong3 = OpTypeVector %%ulong 3\n"
            "%%input = OpTypePointer Input %%ulong3\n %%pointer = OpTypePointer CrossWorkgroup %%uint\n"
            "%%signature = OpTypeFunction %%void %%pointer\n %%ids = OpVariable %%input Input\n"
            "%%0 = OpConstant %%uint 0\n %%1 = OpConstant %%uint 1\n %%2 = OpConstant %%uint 2\n"
            "%%3 = OpConstant %%uint 3\n %%4 = OpConstant %%uint 4\n %s\n %s\n"
            "%%k = OpFunction %%void None %%signature\n %%out = OpFunctionParameter %%pointer\n %%start = "
            "OpLabel\n"
            "%%all = OpLoad %%ulong3 %%ids\n %%index = OpCompositeExtract %%ulong %%all 0\n"
            "%%id = OpUConvert %%uint %%index\n %s\n"
            "%%place = OpPtrAccessChain %%pointer %%out %%index\n OpStore %%place %%result\n OpReturn\n "
            "OpFunctionEnd\n",
            or_empty(parts.needs), or_empty(parts.interface), or_empty(parts.modes),
            or_empty(parts.decorations), or_empty(parts.globals), or_empty(parts.functions),
            parts.body ? parts.body : "%result = OpCopyObject %uint %id"));
}

static void release_program(void *program)
{
    clReleaseProgram(program);
}

cl_program create_program(struct fixture *fixture, struct module module)
{
    cl_int status;
    cl_program program = clCreateProgramWithIL(fixture->context, module.bytes, module.size, &status);
    if (status != CL_SUCCESS)
        fail_msg("%s", fixture->message);
    fixture_own(fixture, program, release_program);
    return program;
}

cl_program build_module(struct fixture *fixture, struct module module)
{
    cl_program program = create_program(fixture, module);
    if (clBuildProgram(program, 0, NULL, NULL, NULL, NULL) != CL_SUCCESS)
        fail_msg("%s", build_log(fixture, program));
    return program;
}

void check_not_built(struct fixture *fixture, struct module module, const char *cause)
{
    cl_program program = create_program(fixture, module);
    assert_status(clBuildProgram(program, 0, NULL, NULL, NULL, NULL), CL_BUILD_PROGRAM_FAILURE);
    assert_contains(build_log(fixture, program), cause);
}
