/* Tests SPIR-V instructions that have no counterpart in OpenCL C, specialization constants, and linking. */
#include "modules.h"

enum { ITEMS = 4 };

static void check_program(struct fixture *fixture, cl_program program, const cl_int expected[ITEMS])
{
    cl_mem out = make_buffer(fixture, ITEMS * sizeof(cl_int), NULL);
    RUN_KERNEL(fixture, program_kernel(fixture, program, "k"), RANGE(ITEMS, ITEMS), ARG(out));
    assert_buffer(fixture, out, expected, ITEMS);
}

static void check(struct fixture *fixture, struct parts parts, const cl_int expected[ITEMS])
{
    check_program(fixture, build_module(fixture, assemble_kernel(fixture, parts)), expected);
}

static void modulus_has_the_sign_of_the_divisor(void **state)
{
    check(*state, (struct parts){.body = "%x = OpISub %uint %id %3\n %result = OpSMod %uint %x %3"},
          (cl_int[]){0, 1, 2, 0});
    check(*state, (struct parts){.body = "%y = OpSNegate %uint %3\n %result = OpSMod %uint %id %y"},
          (cl_int[]){0, -2, -1, 0});
    check(*state,
          (struct parts){.globals = "%y = OpConstant %float -3",
                         .body = "%x = OpConvertUToF %float %id\n %rest = OpFMod %float %x %y\n"
                                 "%result = OpConvertFToS %uint %rest"},
          (cl_int[]){0, -2, -1, 0});
}

static void wide_arithmetic_gives_the_high_part(void **state)
{
    static const struct {
        const char *instruction;
        cl_int expected[ITEMS];
    } cases[] = {{"OpIAddCarry", {0, 0, 1, 1}},
                 {"OpISubBorrow", {1, 1, 1, 1}},
                 {"OpUMulExtended", {0, 0, 1, 2}},
                 {"OpSMulExtended", {0, -1, -1, -1}}};
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        check(
            *state,
            (struct parts){
                .globals = "%pair = OpTypeStruct %uint %uint\n %large = OpConstant %uint 0xfffffffe",
                .body = format_text(
                    *state, "%%both = %s %%pair %%id %%large\n %%result = OpCompositeExtract %%uint %%both 1",
                    cases[i].instruction)},
            cases[i].expected);
}

static void phi_takes_several_edges_from_one_switch(void **state)
{
    check(*state,
          (struct parts){
              .body =
                  "OpSwitch %id %other 1 %end 3 %end\n %other = OpLabel\n OpBranch %end\n %end = OpLabel\n"
                  "%result = OpPhi %uint %4 %start %2 %other"},
          (cl_int[]){2, 4, 2, 4});
}

static void built_in_variable_is_read_through_a_pointer(void **state)
{
    check(*state,
          (struct parts){.globals = "%part = OpTypePointer Input %ulong",
                         .body = "%x = OpAccessChain %part %ids %0\n %wide = OpLoad %ulong %x\n %result = "
                                 "OpUConvert %uint %wide"},
          (cl_int[]){0, 1, 2, 3});
}

/* Early translators declared built-in variables in the UniformConstant storage class. */
static void built_in_variable_may_be_a_constant(void **state)
{
    check(*state,
          (struct parts){
              .interface = "%sizes",
              .decorations = "OpDecorate %sizes BuiltIn GlobalSize",
              .globals =
                  "%old = OpTypePointer UniformConstant %ulong3\n %sizes = OpVariable %old UniformConstant",
              .body = "%three = OpLoad %ulong3 %sizes\n %wide = OpCompositeExtract %ulong %three 0\n"
                      "%result = OpUConvert %uint %wide"},
          (cl_int[]){4, 4, 4, 4});
}

static void conversions_round_and_saturate_as_decorated(void **state)
{
    check(*state,
          (struct parts){.decorations =
                             "OpDecorate %byte FPRoundingMode RTP\n OpDecorate %byte SaturatedConversion",
                         .globals = "%step = OpConstant %float 100.25",
                         .body = "%x = OpConvertUToF %float %id\n %y = OpFMul %float %x %step\n"
                                 "%byte = OpConvertFToU %uchar %y\n %result = OpUConvert %uint %byte"},
          (cl_int[]){0, 101, 201, 255});
}

static void sub_groups_scan_shuffle_and_vote(void **state)
{
    static const char needs[] =
        "OpCapability GroupNonUniformArithmetic\n OpCapability GroupNonUniformShuffle\n"
        "OpCapability GroupNonUniformBallot";
    check(*state, (struct parts){needs, .body = "%result = OpGroupNonUniformIAdd %uint %3 InclusiveScan %id"},
          (cl_int[]){0, 1, 3, 6});
    check(*state, (struct parts){needs, .body = "%result = OpGroupNonUniformShuffleXor %uint %3 %id %1"},
          (cl_int[]){1, 0, 3, 2});
    check(*state,
          (struct parts){
              needs, .globals = "%uint4 = OpTypeVector %uint 4",
              .body = "%vote = OpINotEqual %bool %id %1\n %ballot = OpGroupNonUniformBallot %uint4 %3 %vote\n"
                      "%result = OpGroupNonUniformBallotBitCount %uint %3 ExclusiveScan %ballot"},
          (cl_int[]){0, 1, 1, 2});
}

static void required_number_of_sub_groups_sets_the_local_size(void **state)
{
    struct fixture *fixture = *state;
    struct parts parts = {"OpCapability SubgroupDispatch",
                          .interface = "%count",
                          .modes = "OpExecutionMode %k SubgroupsPerWorkgroup 3",
                          .decorations = "OpDecorate %count BuiltIn NumSubgroups",
                          .globals =
                              "%number = OpTypePointer Input %uint\n %count = OpVariable %number Input",
                          .body = "%result = OpLoad %uint %count"};
    cl_kernel kernel = program_kernel(fixture, build_module(fixture, assemble_kernel(fixture, parts)), "k");
    size_t count = 0, items = 192;
    assert_ok(clGetKernelSubGroupInfo(kernel, fixture->device, CL_KERNEL_COMPILE_NUM_SUB_GROUPS, 0, NULL,
                                      sizeof count, &count, NULL));
    assert_int_equal(count, 3);
    cl_mem out = make_buffer(fixture, items * sizeof(cl_int), NULL);
    RUN_KERNEL(fixture, kernel, RANGE(items, 0), ARG(out));
    assert_buffer(fixture, out, (cl_int[]){3}, 1);
    assert_status(clEnqueueNDRangeKernel(fixture->queue, kernel, 1, NULL, &items, &items, 0, NULL, NULL),
                  CL_INVALID_WORK_GROUP_SIZE);
}

static void dot_product_extends_each_side_by_its_own_sign(void **state)
{
    check(*state,
          (struct parts){"OpCapability DotProduct\n OpCapability DotProductInput4x8BitPacked",
                         .globals = "%bytes = OpConstant %uint 0x000000fe",
                         .body = "%result = OpSUDotAccSat %uint %bytes %id %1 PackedVectorFormat4x8Bit"},
          (cl_int[]){1, -1, -3, -5});
}

static void specialization_reaches_derived_constants_and_array_sizes(void **state)
{
    struct fixture *fixture = *state;
    struct parts parts = {
        .decorations = "OpDecorate %size SpecId 7\n OpDecorate %flag SpecId 8",
        .globals = "%size = OpSpecConstant %uint 5\n %flag = OpSpecConstantTrue %bool\n"
                   "%twice = OpSpecConstantOp %uint IMul %size %2\n %array = OpTypeArray %uchar %twice\n"
                   "%arrays = OpTypePointer CrossWorkgroup %array\n %none = OpConstantNull %arrays",
        .body = "%next = OpPtrAccessChain %arrays %none %id\n %bytes = OpConvertPtrToU %uint %next\n"
                "%result = OpSelect %uint %flag %bytes %size"};
    cl_program program = build_module(fixture, assemble_kernel(fixture, parts));
    check_program(fixture, program, (cl_int[]){0, 10, 20, 30});

    program = create_program(fixture, assemble_kernel(fixture, parts));
    assert_status(clSetProgramSpecializationConstant(program, 9, 4, &(cl_uint){6}), CL_INVALID_SPEC_ID);
    assert_status(clSetProgramSpecializationConstant(program, 8, 4, &(cl_uint){6}), CL_INVALID_VALUE);
    assert_ok(clSetProgramSpecializationConstant(program, 7, 4, &(cl_uint){6}));
    assert_ok(clBuildProgram(program, 0, NULL, NULL, NULL, NULL));
    check_program(fixture, program, (cl_int[]){0, 12, 24, 36});
}

static void module_links_with_source(void **state)
{
    struct fixture *fixture = *state;
    const char *source = "constant int seven = 7; int hundredfold(int x) { return x * 100; }";
    cl_program programs[] = {
        clCreateProgramWithSource(fixture->context, 1, &source, NULL, NULL),
        create_program(
            fixture,
            assemble_kernel(
                fixture,
                (struct parts){
                    .interface = "%step",
                    .decorations = "OpDecorate %scale LinkageAttributes \"hundredfold\" Import\n"
                                   "OpDecorate %step LinkageAttributes \"seven\" Import",
                    .globals = "%unary = OpTypeFunction %uint %uint\n %constant = OpTypePointer "
                               "UniformConstant %uint\n"
                               "%step = OpVariable %constant UniformConstant",
                    .functions = "%scale = OpFunction %uint None %unary\n %x = OpFunctionParameter "
                                 "%uint\n OpFunctionEnd",
                    .body = "%scaled = OpFunctionCall %uint %scale %id\n %seven = OpLoad %uint %step\n"
                            "%result = OpIAdd %uint %scaled %seven"}))};
    for (size_t i = 0; i < COUNT_OF(programs); i++)
        if (clCompileProgram(programs[i], 0, NULL, NULL, 0, NULL, NULL, NULL, NULL) != CL_SUCCESS)
            fail_msg("%s", build_log(fixture, programs[i]));
    cl_int status;
    cl_program linked = clLinkProgram(fixture->context, 0, NULL, NULL, 2, programs, NULL, NULL, &status);
    assert_ok(status);
    check_program(fixture, linked, (cl_int[]){7, 107, 207, 307});
    clReleaseProgram(linked);
    clReleaseProgram(programs[0]);
}

static void kernel_enqueues_a_function(void **state)
{
    struct fixture *fixture = *state;
    cl_queue_properties properties[] = {
        CL_QUEUE_PROPERTIES,
        CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE | CL_QUEUE_ON_DEVICE | CL_QUEUE_ON_DEVICE_DEFAULT, 0};
    cl_command_queue queue =
        clCreateCommandQueueWithProperties(fixture->context, fixture->device, properties, NULL);
    check(
        fixture,
        (struct parts){
            "OpCapability DeviceEnqueue\n OpCapability GenericPointer",
            .modes = "OpEntryPoint Kernel %block \"block\"",
            .globals =
                "%queue = OpTypeQueue\n %event = OpTypeDeviceEvent\n %events = OpTypePointer Generic %event\n"
                "%none = OpConstantNull %events\n %zero = OpConstant %ulong 0\n %8 = OpConstant %uint 8\n"
                "%sizes = OpTypeArray %ulong %3\n %range = OpTypeStruct %uint %sizes %sizes %sizes\n"
                "%bytes = OpTypePointer Generic %uchar\n %captures = OpTypePointer Generic %pointer\n"
                "%private = OpTypePointer Function %pointer\n %invoke = OpTypeFunction %void %bytes\n"
                "%spawning = OpTypeFunction %uint %pointer %ulong",
            .functions =
                "%block = OpFunction %void None %invoke\n %literal = OpFunctionParameter %bytes\n %a = "
                "OpLabel\n"
                "%capture = OpBitcast %captures %literal\n %counter = OpLoad %pointer %capture\n"
                "%old = OpAtomicIAdd %uint %counter %1 %0 %3\n OpReturn\n OpFunctionEnd\n"
                "%spawn = OpFunction %uint None %spawning\n %target = OpFunctionParameter %pointer\n"
                "%count = OpFunctionParameter %ulong\n %b = OpLabel\n %saved = OpVariable %private Function\n"
                "OpStore %saved %target\n %generic = OpPtrCastToGeneric %captures %saved\n"
                "%address = OpBitcast %bytes %generic\n %default = OpGetDefaultQueue %queue\n"
                "%items = OpBuildNDRange %range %count %zero %zero\n"
                "%code = OpEnqueueKernel %uint %default %0 %items %0 %none %none %block %address %8 %8\n"
                "OpReturnValue %code\n OpFunctionEnd",
            .body = "%own = OpPtrAccessChain %pointer %out %index\n %result = OpFunctionCall %uint %spawn "
                    "%own %index"},
        (cl_int[]){0, 3, 6, 9});
    clReleaseCommandQueue(queue);
}

int main(int argc, char **argv)
{
    return RUN_TESTS(argc, argv, ON_EACH_DEVICE(modulus_has_the_sign_of_the_divisor),
                     ON_EACH_DEVICE(wide_arithmetic_gives_the_high_part),
                     ON_EACH_DEVICE(phi_takes_several_edges_from_one_switch),
                     ON_EACH_DEVICE(built_in_variable_may_be_a_constant),
                     ON_EACH_DEVICE(built_in_variable_is_read_through_a_pointer),
                     ON_EACH_DEVICE(conversions_round_and_saturate_as_decorated),
                     ON_EACH_DEVICE(sub_groups_scan_shuffle_and_vote),
                     ON_EACH_DEVICE(dot_product_extends_each_side_by_its_own_sign),
                     ON_EACH_DEVICE(specialization_reaches_derived_constants_and_array_sizes),
                     ON_EACH_DEVICE(required_number_of_sub_groups_sets_the_local_size),
                     ON_EACH_DEVICE(module_links_with_source), ON_CPU(kernel_enqueues_a_function));
}
