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

static void check_not_built(struct fixture *fixture, struct module module, const char *cause)
{
    cl_program program = create_program(fixture, module);
    assert_status(clBuildProgram(program, 0, NULL, NULL, NULL, NULL), CL_BUILD_PROGRAM_FAILURE);
    assert_contains(build_log(fixture, program), cause);
}

static void other_bytes_are_not_a_module(void **state)
{
    struct fixture *fixture = *state;
    static const char source[] = "kernel void k(global int *p) {}";
    check_not_created(fixture, source, sizeof source, "magic number");

    struct module module = assemble_kernel(fixture, (struct parts){0});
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
        {{.needs = "OpCapability NamedBarrier"}, "capability 59"},
        {{.needs = "OpExtension \"SPV_INTEL_subgroups\""}, "extension SPV_INTEL_subgroups is not supported"},
        {{.needs = "%glsl = OpExtInstImport \"GLSL.std.450\""}, "instruction set GLSL.std.450"},
        {{.modes = "OpExecutionMode %k SubgroupSize 3"}, "needs sub-groups of 3"},
        {{.globals = "%odd = OpTypeInt 24 0"}, "numbers of 24 bits"},
        {{.body = "%result = OpIAdd %uint %id %index"}, "OpIAdd at word"},
        {{.body = "%result = OpIAdd %uint %id %nothing"}, "is not a value"},
        {{.globals = "%again = OpTypeInt 32 0"}, "Duplicate non-aggregate type"},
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
