/* The extensions and OpenCL C features that every device has. A back end puts each list at the head of its
 * own array of struct capability, adds what only it has, and ends with {NULL, 0}. */
#pragma once

#define CAPABILITY(name, major, minor, patch) {#name, (major) << 22 | (minor) << 12 | (patch)}
/* Not by way of CAPABILITY: the OpenCL headers define some of the names. */
#define EXTENSION(name) {#name, 1 << 22}
#define FEATURE(name) CAPABILITY(__opencl_c_##name, 3, 0, 0)

/* clang-format off */
#define COMMON_EXTENSIONS \
    EXTENSION(cl_khr_3d_image_writes), \
    EXTENSION(cl_khr_byte_addressable_store), \
    CAPABILITY(cl_khr_command_buffer, 0, 9, 8), \
    CAPABILITY(cl_khr_command_buffer_mutable_dispatch, 0, 9, 5), \
    EXTENSION(cl_khr_create_command_queue), \
    EXTENSION(cl_khr_depth_images), \
    EXTENSION(cl_khr_device_uuid), \
    EXTENSION(cl_khr_expect_assume), \
    EXTENSION(cl_khr_extended_async_copies), \
    EXTENSION(cl_khr_extended_bit_ops), \
    EXTENSION(cl_khr_extended_versioning), \
    EXTENSION(cl_khr_fp16), \
    EXTENSION(cl_khr_fp64), \
    EXTENSION(cl_khr_global_int32_base_atomics), \
    EXTENSION(cl_khr_global_int32_extended_atomics), \
    EXTENSION(cl_khr_image2d_from_buffer), \
    EXTENSION(cl_khr_icd), \
    EXTENSION(cl_khr_il_program), \
    EXTENSION(cl_khr_int64_base_atomics), \
    EXTENSION(cl_khr_int64_extended_atomics), \
    CAPABILITY(cl_khr_integer_dot_product, 2, 0, 0), \
    EXTENSION(cl_khr_kernel_clock), \
    EXTENSION(cl_khr_local_int32_base_atomics), \
    EXTENSION(cl_khr_local_int32_extended_atomics), \
    EXTENSION(cl_khr_spirv_linkonce_odr), \
    EXTENSION(cl_khr_spirv_no_integer_wrap_decoration), \
    EXTENSION(cl_khr_spirv_queries), \
    EXTENSION(cl_khr_subgroup_ballot), \
    EXTENSION(cl_khr_subgroup_clustered_reduce), \
    EXTENSION(cl_khr_subgroup_extended_types), \
    EXTENSION(cl_khr_subgroup_non_uniform_arithmetic), \
    EXTENSION(cl_khr_subgroup_non_uniform_vote), \
    EXTENSION(cl_khr_subgroup_rotate), \
    EXTENSION(cl_khr_subgroup_shuffle), \
    EXTENSION(cl_khr_subgroup_shuffle_relative), \
    EXTENSION(cl_khr_subgroups), \
    EXTENSION(cl_khr_suggested_local_work_size), \
    CAPABILITY(cl_ext_buffer_device_address, 1, 0, 2), \
    CAPABILITY(cl_intel_unified_shared_memory, 1, 1, 0), \
    EXTENSION(cl_ext_cxx_for_opencl), \
    EXTENSION(cl_ext_float_atomics), \
    EXTENSION(cl_weft_explain)

#define COMMON_FEATURES \
    FEATURE(3d_image_writes), \
    FEATURE(atomic_order_acq_rel), \
    FEATURE(atomic_order_seq_cst), \
    FEATURE(atomic_scope_all_devices), \
    FEATURE(atomic_scope_device), \
    FEATURE(ext_fp16_global_atomic_add), \
    FEATURE(ext_fp16_global_atomic_load_store), \
    FEATURE(ext_fp16_global_atomic_min_max), \
    FEATURE(ext_fp16_local_atomic_add), \
    FEATURE(ext_fp16_local_atomic_load_store), \
    FEATURE(ext_fp16_local_atomic_min_max), \
    FEATURE(ext_fp32_global_atomic_add), \
    FEATURE(ext_fp32_global_atomic_min_max), \
    FEATURE(ext_fp32_local_atomic_add), \
    FEATURE(ext_fp32_local_atomic_min_max), \
    FEATURE(ext_fp64_global_atomic_add), \
    FEATURE(ext_fp64_global_atomic_min_max), \
    FEATURE(ext_fp64_local_atomic_add), \
    FEATURE(ext_fp64_local_atomic_min_max), \
    FEATURE(fp64), \
    FEATURE(generic_address_space), \
    FEATURE(images), \
    FEATURE(int64), \
    FEATURE(integer_dot_product_input_4x8bit), \
    FEATURE(integer_dot_product_input_4x8bit_packed), \
    FEATURE(kernel_clock_scope_device), \
    FEATURE(kernel_clock_scope_sub_group), \
    FEATURE(kernel_clock_scope_work_group), \
    FEATURE(program_scope_global_variables), \
    FEATURE(read_write_images), \
    FEATURE(subgroups), \
    FEATURE(work_group_collective_functions)
/* clang-format on */
