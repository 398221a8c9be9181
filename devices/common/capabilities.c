/* The extensions and OpenCL C features that Weft implements, and what each needs of a device. */
#include "devices/common/capabilities.h"

#include "base/assert.h"

enum { REQUIRED = 0, FEATURE_VERSION = CL_MAKE_VERSION(3, 0, 0) };

struct entry {
    const char *name;
    cl_version version;
    uint32_t needs; /* a set of enum device_feature, or REQUIRED if every device must have it */
};

/* Devices list their extensions and features in the order of these tables. */
static const struct entry extensions[] = {
    {"cl_khr_3d_image_writes", CL_MAKE_VERSION(1, 0, 0), FEATURE_IMAGES},
    {"cl_khr_byte_addressable_store", CL_MAKE_VERSION(1, 0, 0), REQUIRED},
    {"cl_khr_command_buffer", CL_MAKE_VERSION(0, 9, 8), REQUIRED},
    {"cl_khr_command_buffer_mutable_dispatch", CL_MAKE_VERSION(0, 9, 5), REQUIRED},
    {"cl_khr_create_command_queue", CL_MAKE_VERSION(1, 0, 0), REQUIRED},
    {"cl_khr_depth_images", CL_MAKE_VERSION(1, 0, 0), FEATURE_IMAGES},
    {"cl_khr_device_uuid", CL_MAKE_VERSION(1, 0, 0), REQUIRED},
    {"cl_khr_expect_assume", CL_MAKE_VERSION(1, 0, 0), REQUIRED},
    {"cl_khr_extended_async_copies", CL_MAKE_VERSION(1, 0, 0), REQUIRED},
    {"cl_khr_extended_bit_ops", CL_MAKE_VERSION(1, 0, 0), REQUIRED},
    {"cl_khr_extended_versioning", CL_MAKE_VERSION(1, 0, 0), REQUIRED},
    {"cl_khr_external_memory", CL_MAKE_VERSION(1, 0, 1), FEATURE_IMPORTS},
    {"cl_khr_external_memory_opaque_fd", CL_MAKE_VERSION(1, 0, 0), FEATURE_IMPORTS},
    {"cl_khr_external_semaphore", CL_MAKE_VERSION(1, 0, 1), FEATURE_IMPORTS},
    {"cl_khr_external_semaphore_opaque_fd", CL_MAKE_VERSION(1, 0, 0), FEATURE_IMPORTS},
    {"cl_khr_fp16", CL_MAKE_VERSION(1, 0, 0), FEATURE_FP16},
    {"cl_khr_fp64", CL_MAKE_VERSION(1, 0, 0), FEATURE_FP64},
    {"cl_khr_gl_event", CL_MAKE_VERSION(1, 0, 0), REQUIRED},
    {"cl_khr_gl_sharing", CL_MAKE_VERSION(1, 0, 0), REQUIRED},
    {"cl_khr_global_int32_base_atomics", CL_MAKE_VERSION(1, 0, 0), REQUIRED},
    {"cl_khr_global_int32_extended_atomics", CL_MAKE_VERSION(1, 0, 0), REQUIRED},
    {"cl_khr_image2d_from_buffer", CL_MAKE_VERSION(1, 0, 0), FEATURE_IMAGES},
    {"cl_khr_icd", CL_MAKE_VERSION(2, 0, 0), REQUIRED},
    {"cl_khr_il_program", CL_MAKE_VERSION(1, 0, 0), REQUIRED},
    {"cl_khr_int64_base_atomics", CL_MAKE_VERSION(1, 0, 0), FEATURE_INT64_ATOMICS},
    {"cl_khr_int64_extended_atomics", CL_MAKE_VERSION(1, 0, 0), FEATURE_INT64_ATOMICS},
    {"cl_khr_integer_dot_product", CL_MAKE_VERSION(2, 0, 0), REQUIRED},
    {"cl_khr_kernel_clock", CL_MAKE_VERSION(1, 0, 0), FEATURE_KERNEL_CLOCK},
    {"cl_khr_local_int32_base_atomics", CL_MAKE_VERSION(1, 0, 0), REQUIRED},
    {"cl_khr_local_int32_extended_atomics", CL_MAKE_VERSION(1, 0, 0), REQUIRED},
    {"cl_khr_mipmap_image", CL_MAKE_VERSION(1, 0, 0), FEATURE_IMAGES},
    {"cl_khr_mipmap_image_writes", CL_MAKE_VERSION(1, 0, 0), FEATURE_IMAGES},
    {"cl_khr_priority_hints", CL_MAKE_VERSION(1, 0, 0), FEATURE_PRIORITIES},
    {"cl_khr_semaphore", CL_MAKE_VERSION(1, 0, 0), REQUIRED},
    {"cl_khr_spirv_linkonce_odr", CL_MAKE_VERSION(1, 0, 0), REQUIRED},
    {"cl_khr_spirv_no_integer_wrap_decoration", CL_MAKE_VERSION(1, 0, 0), REQUIRED},
    {"cl_khr_spirv_queries", CL_MAKE_VERSION(1, 0, 0), REQUIRED},
    {"cl_khr_srgb_image_writes", CL_MAKE_VERSION(1, 0, 0), FEATURE_IMAGES},
    {"cl_khr_subgroup_ballot", CL_MAKE_VERSION(1, 0, 0), REQUIRED},
    {"cl_khr_subgroup_clustered_reduce", CL_MAKE_VERSION(1, 0, 0), REQUIRED},
    {"cl_khr_subgroup_extended_types", CL_MAKE_VERSION(1, 0, 0), REQUIRED},
    {"cl_khr_subgroup_non_uniform_arithmetic", CL_MAKE_VERSION(1, 0, 0), REQUIRED},
    {"cl_khr_subgroup_non_uniform_vote", CL_MAKE_VERSION(1, 0, 0), REQUIRED},
    {"cl_khr_subgroup_rotate", CL_MAKE_VERSION(1, 0, 0), REQUIRED},
    {"cl_khr_subgroup_shuffle", CL_MAKE_VERSION(1, 0, 0), REQUIRED},
    {"cl_khr_subgroup_shuffle_relative", CL_MAKE_VERSION(1, 0, 0), REQUIRED},
    {"cl_khr_subgroups", CL_MAKE_VERSION(1, 0, 0), FEATURE_SUB_GROUP_FORWARD_PROGRESS},
    {"cl_khr_suggested_local_work_size", CL_MAKE_VERSION(1, 0, 0), REQUIRED},
    {"cl_khr_work_group_uniform_arithmetic", CL_MAKE_VERSION(1, 0, 0), REQUIRED},
    {"cl_ext_buffer_device_address", CL_MAKE_VERSION(1, 0, 2), REQUIRED},
    {"cl_ext_image_requirements_info", CL_MAKE_VERSION(0, 5, 0), FEATURE_IMAGES},
    {"cl_ext_immutable_memory_objects", CL_MAKE_VERSION(1, 0, 0), REQUIRED},
    {"cl_intel_bfloat16_conversions", CL_MAKE_VERSION(1, 0, 0), REQUIRED},
    {"cl_intel_devicelib_assert", CL_MAKE_VERSION(1, 0, 0), FEATURE_GENERIC_ADDRESS_SPACE},
    {"cl_intel_required_subgroup_size", CL_MAKE_VERSION(1, 0, 0), REQUIRED},
    {"cl_intel_spirv_subgroups", CL_MAKE_VERSION(1, 0, 0), REQUIRED},
    {"cl_intel_unified_shared_memory", CL_MAKE_VERSION(1, 1, 0), FEATURE_USM},
    {"cl_ext_cxx_for_opencl", CL_MAKE_VERSION(1, 0, 0), FEATURE_GENERIC_ADDRESS_SPACE},
    {"cl_ext_float_atomics", CL_MAKE_VERSION(1, 0, 0), FEATURE_FLOAT_ATOMICS},
    {"cl_weft_cooperative_matrix", CL_MAKE_VERSION(1, 0, 0), FEATURE_MATRICES},
    {"cl_weft_explain", CL_MAKE_VERSION(1, 1, 0), REQUIRED},
    {"cl_khr_pci_bus_info", CL_MAKE_VERSION(1, 0, 0), FEATURE_PCI_BUS_INFO},
};

static const struct entry language_features[] = {
    {"__opencl_c_3d_image_writes", FEATURE_VERSION, FEATURE_IMAGES},
    {"__opencl_c_atomic_order_acq_rel", FEATURE_VERSION, REQUIRED},
    {"__opencl_c_atomic_order_seq_cst", FEATURE_VERSION, FEATURE_SEQ_CST_ATOMICS},
    {"__opencl_c_atomic_scope_all_devices", FEATURE_VERSION, FEATURE_ALL_DEVICES_ATOMICS},
    {"__opencl_c_atomic_scope_device", FEATURE_VERSION, REQUIRED},
    {"__opencl_c_ext_fp16_global_atomic_add", FEATURE_VERSION, FEATURE_FP16 | FEATURE_FLOAT_ATOMICS},
    {"__opencl_c_ext_fp16_global_atomic_load_store", FEATURE_VERSION, FEATURE_FP16 | FEATURE_FLOAT_ATOMICS},
    {"__opencl_c_ext_fp16_global_atomic_min_max", FEATURE_VERSION, FEATURE_FP16 | FEATURE_FLOAT_ATOMICS},
    {"__opencl_c_ext_fp16_local_atomic_add", FEATURE_VERSION, FEATURE_FP16 | FEATURE_FLOAT_ATOMICS},
    {"__opencl_c_ext_fp16_local_atomic_load_store", FEATURE_VERSION, FEATURE_FP16 | FEATURE_FLOAT_ATOMICS},
    {"__opencl_c_ext_fp16_local_atomic_min_max", FEATURE_VERSION, FEATURE_FP16 | FEATURE_FLOAT_ATOMICS},
    {"__opencl_c_ext_fp32_global_atomic_add", FEATURE_VERSION, FEATURE_FLOAT_ATOMICS},
    {"__opencl_c_ext_fp32_global_atomic_min_max", FEATURE_VERSION, FEATURE_FLOAT_ATOMICS},
    {"__opencl_c_ext_fp32_local_atomic_add", FEATURE_VERSION, FEATURE_FLOAT_ATOMICS},
    {"__opencl_c_ext_fp32_local_atomic_min_max", FEATURE_VERSION, FEATURE_FLOAT_ATOMICS},
    {"__opencl_c_ext_fp64_global_atomic_add", FEATURE_VERSION,
     FEATURE_FP64 | FEATURE_FLOAT_ATOMICS | FEATURE_INT64_ATOMICS},
    {"__opencl_c_ext_fp64_global_atomic_min_max", FEATURE_VERSION,
     FEATURE_FP64 | FEATURE_FLOAT_ATOMICS | FEATURE_INT64_ATOMICS},
    {"__opencl_c_ext_fp64_local_atomic_add", FEATURE_VERSION,
     FEATURE_FP64 | FEATURE_FLOAT_ATOMICS | FEATURE_INT64_ATOMICS},
    {"__opencl_c_ext_fp64_local_atomic_min_max", FEATURE_VERSION,
     FEATURE_FP64 | FEATURE_FLOAT_ATOMICS | FEATURE_INT64_ATOMICS},
    {"__opencl_c_fp64", FEATURE_VERSION, FEATURE_FP64},
    {"__opencl_c_generic_address_space", FEATURE_VERSION, FEATURE_GENERIC_ADDRESS_SPACE},
    {"__opencl_c_images", FEATURE_VERSION, FEATURE_IMAGES},
    {"__opencl_c_int64", FEATURE_VERSION, REQUIRED},
    {"__opencl_c_integer_dot_product_input_4x8bit", FEATURE_VERSION, REQUIRED},
    {"__opencl_c_integer_dot_product_input_4x8bit_packed", FEATURE_VERSION, REQUIRED},
    {"__opencl_c_kernel_clock_scope_device", FEATURE_VERSION, FEATURE_KERNEL_CLOCK},
    {"__opencl_c_kernel_clock_scope_sub_group", FEATURE_VERSION, FEATURE_KERNEL_CLOCK},
    {"__opencl_c_kernel_clock_scope_work_group", FEATURE_VERSION, FEATURE_KERNEL_CLOCK},
    {"__opencl_c_program_scope_global_variables", FEATURE_VERSION, REQUIRED},
    {"__opencl_c_read_write_images", FEATURE_VERSION, FEATURE_IMAGES},
    {"__opencl_c_subgroups", FEATURE_VERSION, REQUIRED},
    {"__opencl_c_work_group_collective_functions", FEATURE_VERSION, REQUIRED},
    {"__opencl_c_pipes", FEATURE_VERSION, FEATURE_PIPES},
    {"__opencl_c_device_enqueue", FEATURE_VERSION, FEATURE_DEVICE_ENQUEUE},
};

_Static_assert(COUNT_OF(extensions) + MAX_OWN_EXTENSIONS < CAPABILITY_LIST_CAPACITY &&
                   COUNT_OF(language_features) < CAPABILITY_LIST_CAPACITY,
               "each list has room for all entries and its end");

/* Writes the entries whose needs are met, and returns how many. */
static size_t select_entries(const struct entry *entries, size_t entry_count, uint32_t features,
                             struct capability *list)
{
    size_t count = 0;
    for (size_t i = 0; i < entry_count; i++)
        if ((entries[i].needs & features) == entries[i].needs)
            list[count++] = (struct capability){entries[i].name, entries[i].version};
    return count;
}

void capabilities_list(uint32_t features, const struct capability *own_extensions,
                       struct capability_lists *lists)
{
    *lists = (struct capability_lists){0};
    select_entries(language_features, COUNT_OF(language_features), features, lists->features);
    size_t count = select_entries(extensions, COUNT_OF(extensions), features, lists->extensions);
    for (size_t i = 0; own_extensions && own_extensions[i].name; i++) {
        WEFT_ASSERT(i < MAX_OWN_EXTENSIONS);
        lists->extensions[count + i] = own_extensions[i];
    }
}

enum { LARGE_PAGE = 2 << 20, USUAL_HEADROOM = 1 << 30 };

/* The headroom is for the driver's context, with its code and stacks, and for a display and other processes.
 */
uint64_t capabilities_largest_allocation(uint64_t installed, uint64_t allowed)
{
    uint64_t headroom = MAX(installed / 16, MIN(installed / 4, USUAL_HEADROOM));
    uint64_t size = MIN(installed - headroom, allowed);
    return size < LARGE_PAGE ? size : size - size % LARGE_PAGE;
}
