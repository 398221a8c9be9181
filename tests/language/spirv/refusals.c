/* Tests that modules which are malformed, or need what Weft lacks, get an error code and a message with the
 * cause. */
#include "modules.h"

static void check_not_created(struct fixture *fixture, const void *bytes, size_t size, const char *cause)
{
    cl_int status;
    assert_null(clCreateProgramWithIL(fixture->context, bytes, size, &status));
    assert_status(status, CL_INVALID_VALUE);
    assert_contains(fixture->message, cause);
}

static void other_bytes_are_not_a_module(void **state)
{
    struct fixture *fixture = *state;
    static const char source[] = "kernel void k(global int *p) {}";
    check_not_created(fixture, source, sizeof source, "magic number");

    struct module module = assemble(fixture, "OpCapability Kernel");
    check_not_created(fixture, module.bytes, module.size, "no OpMemoryModel");
    module = assemble_kernel(fixture, (struct parts){.globals = "!0x00020015 !0"});
    check_not_created(fixture, module.bytes, module.size, "no valid result id");

    module = assemble_kernel(fixture, (struct parts){0});
    module.bytes[5] = 7;
    check_not_created(fixture, module.bytes, module.size, "SPIR-V 1.7 is not supported");
    memcpy(module.bytes, "\x07\x23\x02\x03", 4);
    check_not_created(fixture, module.bytes, module.size, "byte order");
}

static void module_cut_anywhere_is_refused(void **state)
{
    struct fixture *fixture = *state;
    struct module module = assemble_kernel(fixture, (struct parts){0});
    check_not_created(fixture, module.bytes, module.size - 1, "truncated");
    check_not_built(fixture, (struct module){module.bytes, module.size - 4}, "truncated");

    /* The cuts start at the entry point, because a shorter prefix can be a valid empty module. */
    size_t first = (char *)memmem(module.bytes, module.size, "k\0\0\0", 4) - module.bytes;
    for (size_t size = first; size < module.size; size += 4) {
        cl_int status;
        cl_program program = clCreateProgramWithIL(fixture->context, module.bytes, size, &status);
        if (!program) {
            assert_status(status, CL_INVALID_VALUE);
            continue;
        }
        assert_status(clBuildProgram(program, 0, NULL, NULL, NULL, NULL), CL_BUILD_PROGRAM_FAILURE);
        assert_contains(build_log(fixture, program), "error: ");
        clReleaseProgram(program);
    }
}

static void log_names_what_is_missing_or_wrong(void **state)
{
    struct fixture *fixture = *state;
    static const struct {
        struct parts parts;
        const char *cause;
    } cases[] = {
        {{.needs = "OpCapability Shader"}, "shader for Vulkan"},
        {{.needs = "OpCapability NamedBarrier"}, "capability NamedBarrier"},
        {{.needs = "!0x00020011 !6441"}, "capability CacheControlsINTEL"},
        {{.needs = "!0x00020011 !60000"}, "capability 60000"},
        {{.modes = "OpExecutionMode %k Initializer"}, "execution mode Initializer"},
        {{.body = "!0x0001ea60\n %result = OpCopyObject %uint %id"}, "opcode 60000"},
        {{.needs = "!0x00030007 %text !0x61616161"}, "a string has no end"},
        {{.needs = "OpExtension \"SPV_INTEL_media_block_io\""},
         "extension SPV_INTEL_media_block_io is not supported"},
        {{.needs = "%glsl = OpExtInstImport \"GLSL.std.450\""}, "instruction set GLSL.std.450"},
        {{"OpCapability SubgroupDispatch", .modes = "OpExecutionMode %k SubgroupSize 3"},
         "intel_reqd_sub_group_size(3)"},
        {{.globals = "%odd = OpTypeInt 24 0"}, "numbers of 24 bits"},
        {{.body = "%result = OpIAdd %uint %id %index"}, "OpIAdd at word"},
        {{.body = "%result = OpIAdd %uint %id %nothing"}, "is not a value"},
        {{.globals = "%constant = OpTypePointer UniformConstant %uint\n"
                     "%fixed = OpVariable %constant UniformConstant %1",
          .body = "OpStore %fixed %id\n %result = OpCopyObject %uint %id"},
         "constant memory cannot be written"},
        {{.globals = "%local = OpTypePointer Workgroup %uint",
          .body = "%moved = OpBitcast %local %out\n %result = OpLoad %uint %moved"},
         "between these storage classes"},
        {{.functions = "%f = OpFunction %void None %signature\n %p = OpFunctionParameter %pointer\n"
                       "%l = OpLabel\n OpReturn\n OpFunctionEnd\n OpReturn"},
         "between functions"},
        {{.body = "OpBranch %end\n %aside = OpLabel\n %result = OpIAdd %uint %id %id\n OpBranch %end\n %end "
                  "= OpLabel"},
         "dominate"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        check_not_built(fixture, assemble_kernel(fixture, cases[i].parts), cases[i].cause);
    check_not_built(
        fixture,
        assemble(fixture, "OpCapability Addresses\n OpCapability Kernel\n OpMemoryModel Physical32 OpenCL"),
        "Physical64");
}

int main(int argc, char **argv)
{
    return RUN_TESTS(argc, argv, ON_CPU(other_bytes_are_not_a_module), ON_CPU(module_cut_anywhere_is_refused),
                     ON_CPU(log_names_what_is_missing_or_wrong));
}
