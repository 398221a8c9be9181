/* Pins what each device offers. Many tests of the Khronos CTS pass when a feature is absent, so losing one
 * would otherwise go unseen. */
#include "support/objects.h"

/* Asserts that a list query holds each of `names`, which are separated by spaces and get `prefix`
 * prepended. */
static void assert_lists(struct fixture *fixture, cl_device_info query, const char *prefix, const char *names)
{
    cl_name_version list[128];
    size_t size = 0;
    char *rest = format_text(fixture, "%s", names);

    assert_ok(clGetDeviceInfo(fixture->device, query, sizeof list, list, &size));
    for (const char *word; (word = strsep(&rest, " "));) {
        const char *name = format_text(fixture, "%s%s", prefix, word);
        size_t i = 0;
        while (i < size / sizeof *list && strcmp(list[i].name, name) != 0)
            i++;
        if (i == size / sizeof *list)
            fail_msg("the device lacks %s", name);
    }
}

static void has_its_extensions(void **state)
{
    cl_device_info query = CL_DEVICE_EXTENSIONS_WITH_VERSION;
    assert_lists(*state, query, "cl_khr_",
                 "3d_image_writes command_buffer command_buffer_mutable_dispatch depth_images device_uuid "
                 "expect_assume extended_bit_ops fp16 fp64 gl_event gl_sharing il_program "
                 "image2d_from_buffer int64_base_atomics "
                 "int64_extended_atomics integer_dot_product kernel_clock spirv_queries subgroups "
                 "suggested_local_work_size");
    assert_lists(
        *state, query, "cl_khr_subgroup_",
        "ballot clustered_reduce extended_types non_uniform_arithmetic non_uniform_vote rotate shuffle "
        "shuffle_relative");
    assert_lists(*state, query, "cl_intel_", "required_subgroup_size spirv_subgroups");
    assert_lists(
        *state, query, "cl_",
        "ext_buffer_device_address ext_cxx_for_opencl ext_float_atomics intel_unified_shared_memory");
}

static void has_the_features_of_opencl_3_1(void **state)
{
    struct fixture *fixture = *state;
    cl_ulong orders_and_scopes = 0x77;

    assert_int_equal(device_number(fixture->device, CL_DEVICE_NUMERIC_VERSION), CL_MAKE_VERSION(3, 1, 0));
    assert_lists(fixture, CL_DEVICE_ILS_WITH_VERSION, "", "SPIR-V");
    assert_lists(fixture, CL_DEVICE_OPENCL_C_FEATURES, "__opencl_c_",
                 "3d_image_writes atomic_order_acq_rel atomic_order_seq_cst atomic_scope_all_devices "
                 "atomic_scope_device fp64 generic_address_space images int64 program_scope_global_variables "
                 "read_write_images subgroups work_group_collective_functions");
    assert_int_equal(device_number(fixture->device, CL_DEVICE_ATOMIC_MEMORY_CAPABILITIES), orders_and_scopes);
    assert_true(device_number(fixture->device, CL_DEVICE_NON_UNIFORM_WORK_GROUP_SUPPORT));
    assert_true(device_number(fixture->device, CL_DEVICE_QUEUE_ON_HOST_PROPERTIES) &
                CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
    assert_true(device_number(fixture->device, CL_DEVICE_SVM_CAPABILITIES) & CL_DEVICE_SVM_FINE_GRAIN_BUFFER);
    assert_true(device_number(fixture->device, CL_DEVICE_MAX_MEM_ALLOC_SIZE) >=
                device_number(fixture->device, CL_DEVICE_GLOBAL_MEM_SIZE) / 4 * 3);
}

static void largest_buffer_can_be_used(void **state)
{
    struct fixture *fixture = *state;
    size_t size = device_number(fixture->device, CL_DEVICE_MAX_MEM_ALLOC_SIZE), last = size / 4 * 4 - 4;
    cl_int status, value = 0;

    assert_true(size < device_number(fixture->device, CL_DEVICE_GLOBAL_MEM_SIZE));
    cl_mem buffer = clCreateBuffer(fixture->context, 0, size, NULL, &status);
    assert_ok(status);
    assert_ok(clEnqueueFillBuffer(fixture->queue, buffer, &(cl_int){7}, 4, last, 4, 0, NULL, NULL));
    assert_ok(clEnqueueReadBuffer(fixture->queue, buffer, CL_TRUE, last, 4, &value, 0, NULL, NULL));
    assert_int_equal(value, 7);
    assert_ok(clReleaseMemObject(buffer));
}

static void has_what_only_a_cpu_has(void **state)
{
    struct fixture *fixture = *state;

    assert_lists(fixture, CL_DEVICE_OPENCL_C_FEATURES, "__opencl_c_", "device_enqueue pipes");
    assert_lists(fixture, CL_DEVICE_EXTENSIONS_WITH_VERSION, "cl_intel_",
                 "subgroup_local_block_io subgroups subgroups_char subgroups_long subgroups_short");
    assert_int_equal(device_number(fixture->device, CL_DEVICE_SVM_CAPABILITIES),
                     CL_DEVICE_SVM_COARSE_GRAIN_BUFFER | CL_DEVICE_SVM_FINE_GRAIN_BUFFER |
                         CL_DEVICE_SVM_FINE_GRAIN_SYSTEM | CL_DEVICE_SVM_ATOMICS);
    assert_true(device_number(fixture->device, CL_DEVICE_EXECUTION_CAPABILITIES) & CL_EXEC_NATIVE_KERNEL);
}

static void has_what_only_a_gpu_has(void **state)
{
    struct fixture *fixture = *state;

    assert_lists(fixture, CL_DEVICE_EXTENSIONS_WITH_VERSION, "cl_",
                 "khr_external_memory_opaque_fd khr_external_semaphore_opaque_fd "
                 "khr_pci_bus_info khr_priority_hints nv_compiler_options nv_device_attribute_query");
    assert_int_equal(device_number(fixture->device, CL_DEVICE_WARP_SIZE_NV), 32);
}

static void has_what_every_gpu_has(void **state)
{
    cl_device_info query = CL_DEVICE_EXTENSIONS_WITH_VERSION;
    assert_lists(
        *state, query, "cl_khr_",
        "3d_image_writes command_buffer command_buffer_mutable_dispatch il_program integer_dot_product "
        "subgroup_ballot subgroup_non_uniform_arithmetic subgroup_shuffle");
    assert_lists(*state, query, "cl_ext_", "buffer_device_address cxx_for_opencl float_atomics");
    assert_lists(
        *state, CL_DEVICE_OPENCL_C_FEATURES, "__opencl_c_",
        "atomic_order_seq_cst atomic_scope_device generic_address_space images int64 "
        "program_scope_global_variables read_write_images subgroups work_group_collective_functions");
}

int main(int argc, char **argv)
{
    return RUN_TESTS(argc, argv, ON_EACH_DEVICE(largest_buffer_can_be_used), ON_CPU(has_its_extensions),
                     ON_GPU_WITH(has_its_extensions, NEEDS_CUDA), ON_CPU(has_the_features_of_opencl_3_1),
                     ON_GPU_WITH(has_the_features_of_opencl_3_1, NEEDS_CUDA), ON_CPU(has_what_only_a_cpu_has),
                     ON_GPU(has_what_every_gpu_has), ON_GPU_WITH(has_what_only_a_gpu_has, NEEDS_CUDA));
}
