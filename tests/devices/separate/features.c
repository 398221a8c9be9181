/* Tests that a device neither advertises nor accepts the optional features that it lacks. */
#include "devices/separate/separate.h"

#include <spirv/unified1/spirv.h>

static const char store_source[] = "kernel void k(global int *out) { *out = 7; }";

static cl_ulong number(struct fixture *fixture, cl_device_info name)
{
    cl_ulong value = 0;
    assert_ok(clGetDeviceInfo(fixture->device, name, sizeof value, &value, NULL));
    return value;
}

static void assert_zeros(struct fixture *fixture, const cl_device_info *names, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (number(fixture, names[i]))
            fail_msg("query 0x%x does not give 0", names[i]);
}

/* Asserts that no extension or OpenCL C feature of the device has any of `parts` in its name. */
static void assert_unlisted(struct fixture *fixture, const char *const *parts)
{
    const cl_device_info queries[] = {CL_DEVICE_EXTENSIONS_WITH_VERSION, CL_DEVICE_OPENCL_C_FEATURES};
    for (size_t query = 0; query < COUNT_OF(queries); query++) {
        cl_name_version list[128];
        size_t size = 0;
        assert_ok(clGetDeviceInfo(fixture->device, queries[query], sizeof list, list, &size));
        assert_true(size > 0);
        for (size_t i = 0; i < size / sizeof *list; i++)
            for (const char *const *part = parts; *part; part++)
                if (strstr(list[i].name, *part))
                    fail_msg("the device lists %s", list[i].name);
    }
}

static void missing_features_are_not_advertised(void **state)
{
    struct fixture *fixture = open_accelerator(state, SEPARATE_MEMORY);
    char extensions[4096];

    assert_unlisted(fixture, STRINGS("fp64", "unified_shared_memory", "device_enqueue", "pci_bus_info"));
    assert_zeros(fixture,
                 LIST_OF(cl_device_info, CL_DEVICE_DOUBLE_FP_CONFIG, CL_DEVICE_PREFERRED_VECTOR_WIDTH_DOUBLE,
                         CL_DEVICE_NATIVE_VECTOR_WIDTH_DOUBLE, CL_DEVICE_DOUBLE_FP_ATOMIC_CAPABILITIES_EXT,
                         CL_DEVICE_SVM_CAPABILITIES, CL_DEVICE_HOST_MEM_CAPABILITIES_INTEL,
                         CL_DEVICE_DEVICE_MEM_CAPABILITIES_INTEL,
                         CL_DEVICE_SHARED_SYSTEM_MEM_CAPABILITIES_INTEL, CL_DEVICE_HOST_UNIFIED_MEMORY));
    assert_int_equal(number(fixture, CL_DEVICE_EXECUTION_CAPABILITIES), CL_EXEC_KERNEL);
    assert_status(clGetDeviceInfo(fixture->device, CL_DEVICE_WARP_SIZE_NV, 0, NULL, NULL), CL_INVALID_VALUE);

    assert_ok(
        clGetPlatformInfo(fixture->platform, CL_PLATFORM_EXTENSIONS, sizeof extensions, extensions, NULL));
    assert_contains(extensions, "cl_khr_icd");
    assert_null(strstr(extensions, "fp64"));
}

static void a_minimal_device_advertises_nothing_optional(void **state)
{
    struct fixture *fixture = open_accelerator(state, MINIMAL_FEATURES);

    assert_unlisted(fixture, STRINGS("fp16", "ext_fp", "image", "khr_int64", "float_atomics", "generic",
                                     "cxx", "seq_cst", "all_devices", "clock", "pipes", "cl_khr_subgroups"));
    assert_zeros(fixture,
                 LIST_OF(cl_device_info, CL_DEVICE_HALF_FP_CONFIG, CL_DEVICE_NATIVE_VECTOR_WIDTH_HALF,
                         CL_DEVICE_IMAGE_SUPPORT, CL_DEVICE_MAX_SAMPLERS, CL_DEVICE_IMAGE2D_MAX_WIDTH,
                         CL_DEVICE_PIPE_SUPPORT, CL_DEVICE_GENERIC_ADDRESS_SPACE_SUPPORT,
                         CL_DEVICE_SUB_GROUP_INDEPENDENT_FORWARD_PROGRESS,
                         CL_DEVICE_KERNEL_CLOCK_CAPABILITIES_KHR,
                         CL_DEVICE_SINGLE_FP_ATOMIC_CAPABILITIES_EXT));
    assert_int_equal(number(fixture, CL_DEVICE_ATOMIC_MEMORY_CAPABILITIES),
                     CL_DEVICE_ATOMIC_ORDER_RELAXED | CL_DEVICE_ATOMIC_ORDER_ACQ_REL |
                         CL_DEVICE_ATOMIC_SCOPE_WORK_GROUP | CL_DEVICE_ATOMIC_SCOPE_DEVICE);
    assert_int_equal(answer(fixture, source_giving(fixture, "sqrt(*out + 49.0f)"), "-cl-std=CL3.0"), 7);
    assert_contains(failed_build_log(fixture, store_source, "-cl-std=CL2.0"),
                    "-cl-std=CL2.0 needs __opencl_c_generic_address_space");
}

/* Each statement builds on the CPU, so only the missing feature explains the failure. */
static void kernels_that_need_a_missing_feature_do_not_build(void **state)
{
    static const struct {
        enum accelerator device;
        const char *statement;
    } uses[] = {
        {SEPARATE_MEMORY, "double x = *out; *out = x"},
        {SEPARATE_MEMORY, "get_default_queue()"},
        {MINIMAL_FEATURES, "_Pragma(\"OPENCL EXTENSION cl_khr_fp16 : enable\") half x = *out; *out = x"},
        {MINIMAL_FEATURES, "int *any = out; *any = 1"},
        {MINIMAL_FEATURES, "atom_add((global long *)out, 1L)"},
        {MINIMAL_FEATURES,
         "atomic_fetch_add_explicit((global atomic_float *)out, 1.0f, memory_order_relaxed)"},
        {MINIMAL_FEATURES, "atomic_load_explicit((global atomic_int *)out, memory_order_seq_cst)"},
        {MINIMAL_FEATURES,
         "atomic_work_item_fence(CLK_GLOBAL_MEM_FENCE, memory_order_acq_rel, memory_scope_all_devices)"},
        {MINIMAL_FEATURES, "*out = clock_read_device()"},
    };
    struct fixture *cpu = fixture_open(CL_DEVICE_TYPE_CPU);
    struct fixture *fixtures[] = {open_accelerator(state, SEPARATE_MEMORY),
                                  open_accelerator(state, MINIMAL_FEATURES)};
    fixture_own(*state, cpu, close_owned_fixture);

    for (size_t i = 0; i < COUNT_OF(uses); i++) {
        const char *source = format_text(cpu, "kernel void k(global int *out) { %s; }", uses[i].statement);
        build_program(cpu, source, "-cl-std=CL3.0");
        assert_contains(failed_build_log(fixtures[uses[i].device], source, "-cl-std=CL3.0"), "error");
    }
    const char *takes_image = "kernel void k(read_only image2d_t image) {}";
    build_program(cpu, takes_image, "-cl-std=CL3.0");
    assert_contains(failed_build_log(fixtures[MINIMAL_FEATURES], takes_image, "-cl-std=CL3.0"), "images");
}

/* Returns the status of building a SPIR-V library that is empty but for declaring the capability. */
static cl_int build_with_capability(struct fixture *fixture, SpvCapability capability)
{
    const uint32_t declare = 2 << 16 | SpvOpCapability;
    const uint32_t words[] = {SpvMagicNumber,
                              0x10000,
                              0,
                              1,
                              0,
                              declare,
                              SpvCapabilityAddresses,
                              declare,
                              SpvCapabilityKernel,
                              declare,
                              SpvCapabilityLinkage,
                              declare,
                              capability,
                              3 << 16 | SpvOpMemoryModel,
                              SpvAddressingModelPhysical64,
                              SpvMemoryModelOpenCL};
    cl_program program =
        own_program(fixture, clCreateProgramWithIL(fixture->context, words, sizeof words, NULL));
    return clBuildProgram(program, 0, NULL, NULL, NULL, NULL);
}

static void spirv_that_needs_a_missing_feature_does_not_build(void **state)
{
    struct fixture *separate = open_accelerator(state, SEPARATE_MEMORY),
                   *minimal = open_accelerator(state, MINIMAL_FEATURES);
    const SpvCapability optional[] = {SpvCapabilityFloat16, SpvCapabilityImageBasic,
                                      SpvCapabilityGenericPointer, SpvCapabilityInt64Atomics};

    assert_status(build_with_capability(separate, SpvCapabilityFloat64), CL_BUILD_PROGRAM_FAILURE);
    for (size_t i = 0; i < COUNT_OF(optional); i++) {
        assert_ok(build_with_capability(separate, optional[i]));
        assert_status(build_with_capability(minimal, optional[i]), CL_BUILD_PROGRAM_FAILURE);
    }
}

static void svm_is_refused(void **state)
{
    struct fixture *fixture = open_accelerator(state, SEPARATE_MEMORY);
    cl_command_queue queue = fixture->queue;
    cl_kernel kernel = build_for_all(fixture, store_source);
    void *pointer = host_memory(fixture, 64), *other = host_memory(fixture, 64);

    assert_null(clSVMAlloc(fixture->context, CL_MEM_READ_WRITE, 64, 0));
    assert_status(clSetKernelArgSVMPointer(kernel, 0, pointer), CL_INVALID_OPERATION);
    assert_status(clSetKernelExecInfo(kernel, CL_KERNEL_EXEC_INFO_SVM_PTRS, sizeof pointer, &pointer),
                  CL_INVALID_OPERATION);
    assert_status(clEnqueueSVMMemcpy(queue, CL_TRUE, pointer, other, 64, NO_EVENTS), CL_INVALID_OPERATION);
    assert_status(clEnqueueSVMMemFill(queue, pointer, other, 4, 64, NO_EVENTS), CL_INVALID_OPERATION);
    assert_status(clEnqueueSVMMap(queue, CL_TRUE, CL_MAP_READ, pointer, 64, NO_EVENTS), CL_INVALID_OPERATION);
    assert_status(clEnqueueSVMUnmap(queue, pointer, NO_EVENTS), CL_INVALID_OPERATION);
    assert_status(clEnqueueSVMMigrateMem(queue, 1, (const void **)&pointer, NULL, 0, NO_EVENTS),
                  CL_INVALID_OPERATION);
    assert_status(clEnqueueSVMFree(queue, 1, &pointer, NULL, NULL, NO_EVENTS), CL_INVALID_OPERATION);
    assert_contains(fixture->message, "no shared virtual memory");

    cl_command_buffer_khr recording = EXTENSION(fixture, clCreateCommandBufferKHR)(1, &queue, NULL, NULL);
    assert_status(
        EXTENSION(fixture, clCommandSVMMemcpyKHR)(recording, NULL, NULL, pointer, other, 64, NO_EVENTS, NULL),
        CL_INVALID_OPERATION);
    assert_ok(EXTENSION(fixture, clReleaseCommandBufferKHR)(recording));
}

static void unified_shared_memory_is_refused(void **state)
{
    struct fixture *fixture = open_accelerator(state, SEPARATE_MEMORY);
    cl_context context = fixture->context;
    cl_command_queue queue = fixture->queue;
    cl_kernel kernel = build_for_all(fixture, store_source);
    void *pointer = host_memory(fixture, 64), *other = host_memory(fixture, 64);

    assert_refused(EXTENSION(fixture, clHostMemAllocINTEL)(context, NULL, 64, 0, &status),
                   CL_INVALID_OPERATION);
    assert_refused(EXTENSION(fixture, clDeviceMemAllocINTEL)(context, fixture->device, NULL, 64, 0, &status),
                   CL_INVALID_OPERATION);
    assert_refused(EXTENSION(fixture, clSharedMemAllocINTEL)(context, NULL, NULL, 64, 0, &status),
                   CL_INVALID_OPERATION);
    assert_status(EXTENSION(fixture, clSetKernelArgMemPointerINTEL)(kernel, 0, pointer),
                  CL_INVALID_OPERATION);
    assert_status(clSetKernelExecInfo(kernel, CL_KERNEL_EXEC_INFO_USM_PTRS_INTEL, sizeof pointer, &pointer),
                  CL_INVALID_OPERATION);
    assert_status(EXTENSION(fixture, clEnqueueMemcpyINTEL)(queue, CL_TRUE, pointer, other, 64, NO_EVENTS),
                  CL_INVALID_OPERATION);
    assert_status(EXTENSION(fixture, clEnqueueMemFillINTEL)(queue, pointer, other, 4, 64, NO_EVENTS),
                  CL_INVALID_OPERATION);
    assert_status(EXTENSION(fixture, clEnqueueMigrateMemINTEL)(queue, pointer, 64, 0, NO_EVENTS),
                  CL_INVALID_OPERATION);
    assert_status(EXTENSION(fixture, clEnqueueMemAdviseINTEL)(queue, pointer, 64, 0, NO_EVENTS),
                  CL_INVALID_OPERATION);
    assert_contains(fixture->message, "no unified shared memory");
}

static void shared_memory_serves_only_the_devices_that_have_it(void **state)
{
    cl_command_queue cpu_queue;
    struct fixture *fixture = open_with_cpu(state, SEPARATE_MEMORY, &cpu_queue);
    cl_kernel kernel = build_for_all(fixture, store_source);
    cl_int *shared = clSVMAlloc(fixture->context, CL_MEM_SVM_FINE_GRAIN_BUFFER, sizeof *shared, 0);

    assert_non_null(shared);
    *shared = 0;
    assert_ok(clSetKernelArgSVMPointer(kernel, 0, shared));
    assert_status(clEnqueueTask(fixture->queue, kernel, NO_EVENTS), CL_INVALID_OPERATION);
    assert_ok(clEnqueueTask(cpu_queue, kernel, NO_EVENTS));
    assert_ok(clFinish(cpu_queue));
    assert_int_equal(*shared, 7);
    assert_refused(
        EXTENSION(fixture, clDeviceMemAllocINTEL)(fixture->context, fixture->device, NULL, 64, 0, &status),
        CL_INVALID_OPERATION);
    clSVMFree(fixture->context, shared);
}

static void images_samplers_and_pipes_are_refused(void **state)
{
    struct fixture *fixture = open_accelerator(state, MINIMAL_FEATURES);
    const cl_image_format format = {CL_RGBA, CL_FLOAT};
    cl_uint count = 1;

    assert_refused(clCreateImage2D(fixture->context, 0, &format, 4, 4, 0, NULL, &status),
                   CL_INVALID_OPERATION);
    assert_refused(clCreateSampler(fixture->context, CL_FALSE, CL_ADDRESS_NONE, CL_FILTER_NEAREST, &status),
                   CL_INVALID_OPERATION);
    assert_refused(clCreatePipe(fixture->context, 0, 4, 4, NULL, &status), CL_INVALID_OPERATION);
    assert_ok(clGetSupportedImageFormats(fixture->context, 0, CL_MEM_OBJECT_IMAGE2D, 0, NULL, &count));
    assert_int_equal(count, 0);

    cl_command_queue cpu_queue;
    fixture = open_with_cpu(state, MINIMAL_FEATURES, &cpu_queue);
    cl_mem image = own_memory(fixture, clCreateImage2D(fixture->context, 0, &format, 1, 1, 0, NULL, NULL));
    const size_t origin[3] = {0}, region[3] = {1, 1, 1};
    const float color[4] = {0};
    assert_status(clEnqueueFillImage(fixture->queue, image, color, origin, region, NO_EVENTS),
                  CL_INVALID_OPERATION);
    assert_ok(clEnqueueFillImage(cpu_queue, image, color, origin, region, NO_EVENTS));
    assert_ok(clFinish(cpu_queue));
}

int main(int argc, char **argv)
{
    select_test_driver();
    return RUN_TESTS(argc, argv, ON_HOST(missing_features_are_not_advertised),
                     ON_HOST(a_minimal_device_advertises_nothing_optional),
                     ON_HOST(kernels_that_need_a_missing_feature_do_not_build),
                     ON_HOST(spirv_that_needs_a_missing_feature_does_not_build), ON_HOST(svm_is_refused),
                     ON_HOST(unified_shared_memory_is_refused),
                     ON_HOST(shared_memory_serves_only_the_devices_that_have_it),
                     ON_HOST(images_samplers_and_pipes_are_refused));
}
