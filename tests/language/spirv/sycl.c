/* Tests the SPIR-V that SYCL compilers write: hints, imported intrinsics, group operations and assertions.
 * Instructions that are newer than the assembler are written as words, such as !0x00020011. */
#include "modules.h"

enum { ITEMS = 4 };

static void check(struct fixture *fixture, struct parts parts, const cl_int expected[ITEMS])
{
    cl_kernel kernel = program_kernel(fixture, build_module(fixture, assemble_kernel(fixture, parts)), "k");
    cl_mem out = make_buffer(fixture, ITEMS * sizeof(cl_int), NULL);
    RUN_KERNEL(fixture, kernel, RANGE(ITEMS, ITEMS), ARG(out));
    assert_buffer(fixture, out, expected, ITEMS);
}

/* If the list of scopes were taken for the source's memory operands, the copy would be refused. */
static void aliasing_hints_are_skipped(void **state)
{
    check(*state,
          (struct parts){
              "OpCapability MemoryAccessAliasingINTEL\n OpExtension \"SPV_INTEL_memory_access_aliasing\"",
              .decorations = "%domain = OpAliasDomainDeclINTEL\n %scope = OpAliasScopeDeclINTEL %domain\n"
                             "%scopes = OpAliasScopeListDeclINTEL %scope",
              .globals = "%private = OpTypePointer Function %uint",
              .body = "%a = OpVariable %private Function\n %b = OpVariable %private Function\n"
                      "OpStore %a %id AliasScopeINTELMask %scopes\n"
                      "OpCopyMemory %b %a Aligned|AliasScopeINTELMask|NoAliasINTELMask 4 %scopes %scopes\n"
                      "%result = OpLoad %uint %b Aligned|NoAliasINTELMask 4 %scopes"},
          (cl_int[]){0, 1, 2, 3});
}

static void loops_need_not_be_structured(void **state)
{
    static const char *const hints[] = {"OpLoopControlINTEL 2", "OpLoopMerge %end %end DontUnroll"};
    for (size_t i = 0; i < COUNT_OF(hints); i++)
        check(*state,
              (struct parts){"OpCapability UnstructuredLoopControlsINTEL\n"
                             "OpExtension \"SPV_INTEL_unstructured_loop_controls\"",
                             .body = format_text(*state,
                                                 "OpBranch %%loop\n %%loop = OpLabel\n"
                                                 "%%n = OpPhi %%uint %%0 %%start %%result %%loop\n"
                                                 "%%result = OpIAdd %%uint %%n %%2\n"
                                                 "%%more = OpULessThan %%bool %%result %%id\n %s\n"
                                                 "OpBranchConditional %%more %%loop %%end\n %%end = OpLabel",
                                                 hints[i])},
              (cl_int[]){2, 2, 2, 4});
}

/* The square of 1 + 2^-12 is 1 + 2^-11 + 2^-24, whose last term only a fused operation keeps. */
static void contraction_hint_overrides_the_execution_mode(void **state)
{
    struct parts parts = {"OpCapability FPFastMathModeINTEL\n OpExtension \"SPV_INTEL_fp_fast_math_mode\"",
                          .modes = "OpExecutionMode %k ContractionOff",
                          .globals =
                              "%base = OpConstant %uint 0x3f800800\n %rounded = OpConstant %float -0x1.002p0",
                          .body = "%own = OpPtrAccessChain %pointer %out %index\n %zero = OpLoad %uint %own\n"
                                  "%bits = OpIAdd %uint %base %zero\n %x = OpBitcast %float %bits\n"
                                  "%square = OpFMul %float %x %x\n %rest = OpFAdd %float %square %rounded\n"
                                  "%result = OpBitcast %uint %rest"};
    check(*state, parts, (cl_int[]){0, 0, 0, 0});

    struct fixture *fixture = *state;
    cl_device_fp_config config;
    assert_ok(clGetDeviceInfo(fixture->device, CL_DEVICE_SINGLE_FP_CONFIG, sizeof config, &config, NULL));
    parts.decorations = "OpDecorate %square FPFastMathMode AllowContractFastINTEL\n"
                        "OpDecorate %rest FPFastMathMode AllowContractFastINTEL";
    cl_int rest = config & CL_FP_FMA ? 0x33800000 : 0;
    check(fixture, parts, (cl_int[]){rest, rest, rest, rest});
}

/* Returns the parts of a module that imports `name` as `%f`. `types` lists the types of the result and of the
 * parameters. */
static struct parts import(struct fixture *fixture, const char *name, const char *const *types,
                           const char *globals, const char *body)
{
    const char *signature = types[0], *parameters = "";
    for (int i = 1; types[i]; i++) {
        signature = format_text(fixture, "%s %s", signature, types[i]);
        parameters = format_text(fixture, "%s %%p%d = OpFunctionParameter %s\n", parameters, i, types[i]);
    }
    return (struct parts){
        "OpCapability GenericPointer",
        .decorations = format_text(fixture, "OpDecorate %%f LinkageAttributes \"%s\" Import", name),
        .globals = format_text(fixture, "%s\n %%type = OpTypeFunction %s", globals, signature),
        .functions =
            format_text(fixture, "%%f = OpFunction %s None %%type\n %s OpFunctionEnd", types[0], parameters),
        .body = body};
}

static void imported_intrinsics_compute(void **state)
{
    check(*state,
          import(*state, "llvm.usub.sat.i32", STRINGS("%uint", "%uint", "%uint"), "",
                 "%result = OpFunctionCall %uint %f %id %1"),
          (cl_int[]){0, 0, 1, 2});
    check(*state,
          import(*state, "llvm.fshl.i32", STRINGS("%uint", "%uint", "%uint", "%uint"),
                 "%top = OpConstant %uint 0x80000000", "%result = OpFunctionCall %uint %f %1 %top %id"),
          (cl_int[]){1, 3, 6, 12});
    check(*state,
          import(*state, "llvm.is.fpclass.f32", STRINGS("%bool", "%float", "%uint"),
                 "%subnormal = OpConstant %uint 0x80",
                 "%x = OpBitcast %float %id\n %is = OpFunctionCall %bool %f %x %subnormal\n"
                 "%result = OpSelect %uint %is %1 %0"),
          (cl_int[]){0, 1, 1, 1});
    check(*state,
          import(*state, "llvm.memmove.p4.p4.i64", STRINGS("%void", "%bytes", "%bytes", "%ulong", "%bool"),
                 "%private = OpTypePointer Function %uint\n %bytes = OpTypePointer Generic %uchar\n"
                 "%digits = OpConstant %uint 0x04030201\n %false = OpConstantFalse %bool",
                 "%word = OpVariable %private Function %digits\n %from = OpPtrCastToGeneric %bytes %word\n"
                 "%to = OpPtrAccessChain %bytes %from %1\n"
                 "%none = OpFunctionCall %void %f %to %from %index %false\n %result = OpLoad %uint %word"),
          (cl_int[]){0x04030201, 0x04030101, 0x04020101, 0x03020101});
}

static void imported_intrinsics_are_checked(void **state)
{
    const struct {
        const char *name, *const *types, *arguments, *cause;
    } cases[] = {
        {"llvm.usub.sat.i32", STRINGS("%uint", "%uint", "%ulong"), "%id %index", "has the wrong type"},
        {"llvm.usub.sat.i32", STRINGS("%uint", "%uint"), "%id", "wrong number of arguments"},
        {"llvm.usub.sat.i64", STRINGS("%uint", "%ulong", "%ulong"), "%index %index", "its result type"},
        {"llvm.is.fpclass.f32", STRINGS("%uint", "%float", "%uint"), "%real %id", "needs a constant"},
        {"llvm.stacksave.p0", STRINGS("%uint"), "", "intrinsic 'llvm.stacksave.p0' is not supported"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const char *body = format_text(*state, "%%result = OpFunctionCall %%uint %%f %s", cases[i].arguments);
        struct parts parts =
            import(*state, cases[i].name, cases[i].types, "%real = OpConstant %float 1", body);
        check_not_built(*state, assemble_kernel(*state, parts), cases[i].cause);
    }
}

static void groups_multiply_and_combine_bits(void **state)
{
    static const struct {
        const char *body;
        cl_int expected[ITEMS];
    } cases[] = {
        {"%result = OpGroupIMulKHR %uint %scope Reduce %x", {120, 120, 120, 120}},
        {"%result = OpGroupBitwiseXorKHR %uint %scope InclusiveScan %x", {2, 1, 5, 0}},
        {"%result = OpGroupBitwiseAndKHR %uint %scope ExclusiveScan %x", {-1, 2, 2, 0}},
        {"%y = OpConvertUToF %float %x\n %z = OpGroupFMulKHR %float %scope ExclusiveScan %y\n"
         "%result = OpConvertFToU %uint %z",
         {1, 2, 6, 24}},
        {"%y = OpIEqual %bool %id %2\n %z = OpGroupLogicalOrKHR %bool %scope InclusiveScan %y\n"
         "%result = OpSelect %uint %z %1 %0",
         {0, 0, 1, 1}},
        {"%y = OpUConvert %uchar %x\n %z = OpGroupSMin %uchar %scope ExclusiveScan %y\n"
         "%result = OpUConvert %uint %z",
         {127, 2, 2, 2}},
    };
    enum { WORK_GROUP = 2, SUB_GROUP };
    for (int scope = WORK_GROUP; scope <= SUB_GROUP; scope++)
        for (size_t i = 0; i < COUNT_OF(cases); i++)
            check(*state,
                  (struct parts){"OpCapability Groups\n OpCapability GroupUniformArithmeticKHR\n"
                                 "OpExtension \"SPV_KHR_uniform_group_instructions\"",
                                 .globals = format_text(*state, "%%scope = OpConstant %%uint %d", scope),
                                 .body =
                                     format_text(*state, "%%x = OpIAdd %%uint %%id %%2\n %s", cases[i].body)},
                  cases[i].expected);
}

/* The inputs are a tie that rounds down, a tie that rounds up, the largest float, and a NaN whose upper half
 * looks like an infinity. */
static void bfloat16_rounds_to_nearest_even(void **state)
{
    check(*state,
          (struct parts){
              "OpCapability Int16\n !0x00020011 !6115\n OpExtension \"SPV_INTEL_bfloat16_conversion\"",
              .globals = "%ushort = OpTypeInt 16 0\n %ushort4 = OpTypeVector %ushort 4\n"
                         "%uint4 = OpTypeVector %uint 4\n %float4 = OpTypeVector %float 4\n"
                         "%a = OpConstant %uint 0x3f808000\n %b = OpConstant %uint 0x3f818000\n"
                         "%c = OpConstant %uint 0x7f7fffff\n %d = OpConstant %uint 0x7f800001\n"
                         "%bits = OpConstantComposite %uint4 %a %b %c %d",
              .body = "%wide = OpBitcast %float4 %bits\n !0x000417e4 %ushort4 %narrow %wide\n"
                      "%own = OpVectorExtractDynamic %ushort %narrow %id\n !0x000417e5 %float %back %own\n"
                      "%result = OpBitcast %uint %back"},
          (cl_int[]){0x3f800000, 0x3f820000, 0x7f800000, 0x7fc00000});
}

/* The assertion is that a work-item's id differs from the number in its element of the buffer. */
static void fail_an_assertion(cl_device_type type)
{
    struct fixture *fixture = fixture_open(type);
    struct parts parts = import(
        fixture, "__devicelib_assert_fail",
        STRINGS("%void", "%text", "%text", "%uint", "%text", "%ulong", "%ulong", "%ulong", "%ulong", "%ulong",
                "%ulong"),
        "%text = OpTypePointer Generic %uchar\n %null = OpConstantNull %text\n %nought = OpConstant %ulong "
        "0\n"
        "%letters = OpConstant %uint 0x006b6f\n %string = OpVariable %pointer CrossWorkgroup %letters",
        "%own = OpPtrAccessChain %pointer %out %index\n %result = OpLoad %uint %own\n"
        "%fails = OpIEqual %bool %result %id\n OpBranchConditional %fails %report %end\n %report = OpLabel\n"
        "%ok = OpPtrCastToGeneric %text %string\n"
        "%none = OpFunctionCall %void %f %ok %ok %4 %null %index %nought %nought %nought %nought %index\n"
        "OpBranch %end\n %end = OpLabel");
    cl_kernel kernel = program_kernel(fixture, build_module(fixture, assemble_kernel(fixture, parts)), "k");
    SET_ARGUMENTS(kernel, ARG(make_buffer(fixture, ITEMS * sizeof(cl_int), (cl_int[]){9, 9, 2, 9})));
    cl_event event;
    assert_ok(
        clEnqueueNDRangeKernel(fixture->queue, kernel, 1, NULL, &(size_t){ITEMS}, NULL, 0, NULL, &event));
    assert_status(clWaitForEvents(1, &event), CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
    assert_status(clFinish(fixture->queue), CL_OUT_OF_RESOURCES);
    clReleaseEvent(event);

    RUN_KERNEL(fixture, kernel, RANGE(ITEMS, 0),
               ARG(make_buffer(fixture, ITEMS * sizeof(cl_int), (cl_int[]){9, 9, 9, 9})));
    fixture_close(fixture);
}

static void failed_assertion_is_printed_and_fails_its_launch(void **state)
{
    struct child child = run_child(*state, fail_an_assertion, NULL);
    assert_succeeded(child);
    assert_contains(child.errors, "ok:4: : global id: [2,0,0], local id: [0,0,2] Assertion `ok` failed.\n");
}

int main(int argc, char **argv)
{
    return RUN_TESTS(
        argc, argv, ON_EACH_DEVICE(aliasing_hints_are_skipped), ON_EACH_DEVICE(loops_need_not_be_structured),
        ON_EACH_DEVICE(contraction_hint_overrides_the_execution_mode),
        ON_EACH_DEVICE(imported_intrinsics_compute), ON_CPU(imported_intrinsics_are_checked),
        ON_EACH_DEVICE(groups_multiply_and_combine_bits), ON_EACH_DEVICE(bfloat16_rounds_to_nearest_even),
        ON_EACH_DEVICE(failed_assertion_is_printed_and_fails_its_launch));
}
