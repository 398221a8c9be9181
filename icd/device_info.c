/* clGetDeviceInfo, which answers every query from the capabilities of the device. */
#include "base/settings.h"
#include "icd/command_buffer.h"
#include "icd/info.h"
#include "icd/platform.h"
#include "runtime/check/findings.h"
#include "runtime/command/device_queue.h"
#include "runtime/memory/image.h"
#include "runtime/memory/pipe.h"
#include "runtime/program/launch_buffers.h"

#include <stdio.h>

/* Slots are padded, so this many bytes of arguments of any types fit COMPILER_MAX_ARGUMENTS_SIZE. */
enum { MAX_PARAMETER_SIZE = 4096, MAX_CONSTANT_ARGUMENTS = 64, MAX_GLOBAL_VARIABLE_SIZE = 64 << 20 };

static const struct capability no_names[] = {{NULL, 0}};
static const struct capability spirv_versions[] = {
    {"SPIR-V", CL_MAKE_VERSION(1, 0, 0)}, {"SPIR-V", CL_MAKE_VERSION(1, 1, 0)},
    {"SPIR-V", CL_MAKE_VERSION(1, 2, 0)}, {"SPIR-V", CL_MAKE_VERSION(1, 3, 0)},
    {"SPIR-V", CL_MAKE_VERSION(1, 4, 0)}, {"SPIR-V", CL_MAKE_VERSION(1, 5, 0)},
    {"SPIR-V", CL_MAKE_VERSION(1, 6, 0)}, {NULL, 0}};
static const cl_device_partition_property partition_types[] = {CL_DEVICE_PARTITION_EQUALLY,
                                                               CL_DEVICE_PARTITION_BY_COUNTS};
static const cl_device_partition_property no_partition = 0;
static const cl_uchar driver_uuid[CL_UUID_SIZE_KHR] = "Weft " WEFT_VERSION, no_luid[CL_LUID_SIZE_KHR];
static const cl_device_integer_dot_product_acceleration_properties_khr not_accelerated;

/* Returns `value` if the device has all of `features`, and otherwise 0. */
static cl_ulong given(cl_device_id device, uint32_t features, cl_ulong value)
{
    return device_has(device, features) ? value : 0;
}

static cl_uint native_width(cl_device_id device, uint32_t element_size)
{
    uint32_t width = device_capabilities(device)->vector_bytes / element_size;
    return MIN(MAX(width, 1), 16);
}

static cl_device_atomic_capabilities atomic_capabilities(cl_device_id device)
{
    return CL_DEVICE_ATOMIC_ORDER_RELAXED | CL_DEVICE_ATOMIC_ORDER_ACQ_REL |
           CL_DEVICE_ATOMIC_SCOPE_WORK_GROUP | CL_DEVICE_ATOMIC_SCOPE_DEVICE |
           given(device, FEATURE_SEQ_CST_ATOMICS, CL_DEVICE_ATOMIC_ORDER_SEQ_CST) |
           given(device, FEATURE_ALL_DEVICES_ATOMICS, CL_DEVICE_ATOMIC_SCOPE_ALL_DEVICES);
}

/* `type_features` are what atomics on the floating-point type need besides FEATURE_FLOAT_ATOMICS. */
static cl_ulong float_atomic_capabilities(cl_device_id device, uint32_t type_features)
{
    return given(device, FEATURE_FLOAT_ATOMICS | type_features,
                 CL_DEVICE_GLOBAL_FP_ATOMIC_LOAD_STORE_EXT | CL_DEVICE_GLOBAL_FP_ATOMIC_ADD_EXT |
                     CL_DEVICE_GLOBAL_FP_ATOMIC_MIN_MAX_EXT | CL_DEVICE_LOCAL_FP_ATOMIC_LOAD_STORE_EXT |
                     CL_DEVICE_LOCAL_FP_ATOMIC_ADD_EXT | CL_DEVICE_LOCAL_FP_ATOMIC_MIN_MAX_EXT);
}

static cl_device_unified_shared_memory_capabilities_intel usm_capabilities(cl_device_id device)
{
    cl_ulong access = CL_UNIFIED_SHARED_MEMORY_ACCESS_INTEL | CL_UNIFIED_SHARED_MEMORY_ATOMIC_ACCESS_INTEL;
    if (device_capabilities(device)->svm & CL_DEVICE_SVM_ATOMICS)
        access |= CL_UNIFIED_SHARED_MEMORY_CONCURRENT_ACCESS_INTEL |
                  CL_UNIFIED_SHARED_MEMORY_CONCURRENT_ATOMIC_ACCESS_INTEL;
    return given(device, FEATURE_USM, access);
}

/* OpenCL C 2.0 has all of these features in its core. */
static bool has_opencl_c_2(cl_device_id device)
{
    return device_has(device, FEATURE_PIPES | FEATURE_DEVICE_ENQUEUE | FEATURE_GENERIC_ADDRESS_SPACE |
                                  FEATURE_SEQ_CST_ATOMICS | FEATURE_ALL_DEVICES_ATOMICS);
}

/* The newest language that accepts all programs of the earlier ones. */
static cl_version compatible_language(cl_device_id device)
{
    return has_opencl_c_2(device) ? CL_MAKE_VERSION(2, 0, 0) : CL_MAKE_VERSION(1, 2, 0);
}

static cl_int info_language_versions(struct info out, cl_device_id device)
{
    static const cl_version versions[] = {CL_MAKE_VERSION(1, 0, 0), CL_MAKE_VERSION(1, 1, 0),
                                          CL_MAKE_VERSION(1, 2, 0), CL_MAKE_VERSION(2, 0, 0),
                                          CL_MAKE_VERSION(3, 0, 0), CL_MAKE_VERSION(3, 1, 0)};
    struct capability list[COUNT_OF(versions) + 1] = {0};
    for (size_t i = 0, count = 0; i < COUNT_OF(versions) && versions[i] <= OPENCL_VERSION; i++)
        if (CL_VERSION_MAJOR(versions[i]) != 2 || has_opencl_c_2(device))
            list[count++] = (struct capability){"OpenCL C", versions[i]};
    return info_names_with_versions(out, list);
}

static cl_int info_sub_group_sizes(struct info out, const struct compiler_target *target)
{
    size_t sizes[TARGET_MAX_SUB_GROUP_SIZE], count = 0;
    for (size_t size = target->isa->min_sub_group_size; size <= target_max_sub_group_size(target); size *= 2)
        sizes[count++] = size;
    return info_bytes(out, sizes, count * sizeof *sizes);
}

/* Applications key their caches of binaries on this, so it names all that changes the generated code. */
static cl_int driver_version(struct info out)
{
    char text[64];
    (void)snprintf(text, sizeof text, WEFT_VERSION "+%08x%s%s%s", compiler_build_number(),
                   findings_are_on() ? " checked" : "", settings()->debug ? " debug" : "",
                   settings()->explain ? " explained" : "");
    return info_text(out, text);
}

static cl_int info_spirv(struct info out, cl_device_id device, cl_device_info name)
{
    struct spirv_support spirv = compiler_spirv_support(&device_capabilities(device)->target);
    if (name == CL_DEVICE_SPIRV_EXTENDED_INSTRUCTION_SETS_KHR)
        return info_bytes(out, spirv.instruction_sets, spirv.instruction_set_count * sizeof(char *));
    if (name == CL_DEVICE_SPIRV_EXTENSIONS_KHR)
        return info_bytes(out, spirv.extensions, spirv.extension_count * sizeof(char *));
    return info_bytes(out, spirv.capabilities, spirv.capability_count * sizeof(cl_uint));
}

static cl_int info_matrix_variants(struct info out, cl_device_id device)
{
    enum {
        HALF = CL_COMPONENT_HALF_WEFT,
        BFLOAT16 = CL_COMPONENT_BFLOAT16_WEFT,
        FLOAT = CL_COMPONENT_FLOAT_WEFT,
        CHAR = CL_COMPONENT_CHAR_WEFT,
        UCHAR = CL_COMPONENT_UCHAR_WEFT,
        INT = CL_COMPONENT_INT_WEFT,
        LANES = COMPILER_MATRIX_SUB_GROUP_SIZE,
    };
    const struct compiler_target *target = &device_capabilities(device)->target;
    struct target_traits traits = target_traits(target);
    const cl_cooperative_matrix_variant_weft variants[] = {
        {16, 16, 16, HALF, HALF, FLOAT, LANES, traits.has_matrix_products},
        {16, 16, 16, HALF, HALF, HALF, LANES, traits.has_matrix_products},
        {16, 16, 16, BFLOAT16, BFLOAT16, FLOAT, LANES, traits.has_bfloat16_matrix_products},
        {16, 16, 32, CHAR, CHAR, INT, LANES, traits.has_matrix_products},
        {16, 16, 32, CHAR, UCHAR, INT, LANES, traits.has_matrix_products},
        {16, 16, 32, UCHAR, CHAR, INT, LANES, traits.has_matrix_products},
        {16, 16, 32, UCHAR, UCHAR, INT, LANES, traits.has_matrix_products},
    };
    return info_bytes(out, variants,
                      compiler_target_has(target, "cl_weft_cooperative_matrix") ? sizeof variants : 0);
}

static cl_int info_from_backend(struct info out, cl_device_id device, cl_device_info name)
{
    struct device *backend = device->backend;
    char value[DEVICE_INFO_CAPACITY];
    size_t size = backend->functions->get_info ? backend->functions->get_info(backend, name, value) : 0;
    return size ? info_bytes(out, value, size) : info_unknown(out, name);
}

/* NOLINTNEXTLINE(readability-function-size): the switch is a table, with one entry for each query. */
cl_int clGetDeviceInfo(cl_device_id device, cl_device_info param_name, size_t param_value_size,
                       void *param_value, size_t *param_value_size_ret)
{
    API_ENTRY();
    TRY(validate_object(device, OBJECT_DEVICE));

    const struct device_capabilities *has = device_capabilities(device);
    const struct compiler_target *target = &has->target;
    size_t sizes[] = {has->max_local_size[0], has->max_local_size[1], has->max_local_size[2]};
    cl_device_pci_bus_info_khr pci = {has->pci.domain, has->pci.bus, has->pci.device, has->pci.function};
    bool is_divisible = device_is_divisible(device);
    bool has_images = device_has(device, FEATURE_IMAGES), has_pipes = device_has(device, FEATURE_PIPES);
    bool enqueues = device_has(device, FEATURE_DEVICE_ENQUEUE);

    struct info out = {NULL, param_value_size, param_value, param_value_size_ret};
    switch (param_name) {
    /* Identity */
    case CL_DEVICE_TYPE:            return info_ulong(out, device->type);
    case CL_DEVICE_PLATFORM:        return info_pointer(out, platform_get());
    case CL_DEVICE_NAME:            return info_text(out, has->name);
    case CL_DEVICE_VENDOR:          return info_text(out, has->vendor);
    case CL_DEVICE_VENDOR_ID:       return info_uint(out, has->vendor_id);
    case CL_DEVICE_AVAILABLE:       return info_uint(out, device_is_available(device));
    case CL_DEVICE_PROFILE:         return info_text(out, "FULL_PROFILE");
    case CL_DEVICE_VERSION:         return info_version_text(out, "OpenCL", OPENCL_VERSION);
    case CL_DEVICE_NUMERIC_VERSION: return info_uint(out, OPENCL_VERSION);
    case CL_DRIVER_VERSION:         return driver_version(out);
    /* Weft has not been through the Khronos adopters' process. */
    case CL_DEVICE_LATEST_CONFORMANCE_VERSION_PASSED: return info_text(out, "v0000-01-01-00");

    /* Languages */
    case CL_DEVICE_COMPILER_AVAILABLE:
    case CL_DEVICE_LINKER_AVAILABLE:   return info_uint(out, CL_TRUE);
    case CL_DEVICE_GENERIC_ADDRESS_SPACE_SUPPORT:
        return info_uint(out, device_has(device, FEATURE_GENERIC_ADDRESS_SPACE));
    case CL_DEVICE_OPENCL_C_VERSION:              return info_version_text(out, "OpenCL C", compatible_language(device));
    case CL_DEVICE_OPENCL_C_NUMERIC_VERSION_KHR:  return info_uint(out, compatible_language(device));
    case CL_DEVICE_OPENCL_C_ALL_VERSIONS:         return info_language_versions(out, device);
    case CL_DEVICE_OPENCL_C_FEATURES:             return info_names_with_versions(out, target->features);
    case CL_DEVICE_EXTENSIONS:                    return info_names(out, target->extensions);
    case CL_DEVICE_EXTENSIONS_WITH_VERSION:       return info_names_with_versions(out, target->extensions);
    case CL_DEVICE_BUILT_IN_KERNELS:              return info_names(out, no_names);
    case CL_DEVICE_BUILT_IN_KERNELS_WITH_VERSION: return info_names_with_versions(out, no_names);
    case CL_DEVICE_IL_VERSION:
        return info_text(out, "SPIR-V_1.0 SPIR-V_1.1 SPIR-V_1.2 SPIR-V_1.3 SPIR-V_1.4 SPIR-V_1.5 SPIR-V_1.6");
    case CL_DEVICE_ILS_WITH_VERSION:                    return info_names_with_versions(out, spirv_versions);
    case CL_DEVICE_SPIRV_EXTENDED_INSTRUCTION_SETS_KHR:
    case CL_DEVICE_SPIRV_EXTENSIONS_KHR:
    case CL_DEVICE_SPIRV_CAPABILITIES_KHR:              return info_spirv(out, device, param_name);
    case CL_DEVICE_COOPERATIVE_MATRIX_VARIANTS_WEFT:    return info_matrix_variants(out, device);

    /* Ranges and groups */
    case CL_DEVICE_MAX_COMPUTE_UNITS:                  return info_uint(out, has->compute_units);
    case CL_DEVICE_MAX_CLOCK_FREQUENCY:                return info_uint(out, has->clock_mhz);
    case CL_DEVICE_MAX_WORK_ITEM_DIMENSIONS:           return info_uint(out, COUNT_OF(sizes));
    case CL_DEVICE_MAX_WORK_ITEM_SIZES:                return info_bytes(out, sizes, sizeof sizes);
    case CL_DEVICE_MAX_WORK_GROUP_SIZE:                return info_size(out, target->max_group_size);
    case CL_DEVICE_PREFERRED_WORK_GROUP_SIZE_MULTIPLE: return info_size(out, target->sub_group_size);
    case CL_DEVICE_MAX_NUM_SUB_GROUPS:
        return info_uint(out, target->max_group_size / target->isa->min_sub_group_size);
    case CL_DEVICE_SUB_GROUP_SIZES_INTEL: return info_sub_group_sizes(out, target);
    case CL_DEVICE_SUB_GROUP_INDEPENDENT_FORWARD_PROGRESS:
        return info_uint(out, device_has(device, FEATURE_SUB_GROUP_FORWARD_PROGRESS));
    case CL_DEVICE_NON_UNIFORM_WORK_GROUP_SUPPORT:
    case CL_DEVICE_WORK_GROUP_COLLECTIVE_FUNCTIONS_SUPPORT: return info_uint(out, CL_TRUE);

    /* Arithmetic. Work-items are the lanes of vectors, so Weft prefers scalar code. */
    case CL_DEVICE_PREFERRED_VECTOR_WIDTH_CHAR:
    case CL_DEVICE_PREFERRED_VECTOR_WIDTH_SHORT:
    case CL_DEVICE_PREFERRED_VECTOR_WIDTH_INT:
    case CL_DEVICE_PREFERRED_VECTOR_WIDTH_LONG:
    case CL_DEVICE_PREFERRED_VECTOR_WIDTH_FLOAT:  return info_uint(out, 1);
    case CL_DEVICE_PREFERRED_VECTOR_WIDTH_HALF:   return info_uint(out, given(device, FEATURE_FP16, 1));
    case CL_DEVICE_PREFERRED_VECTOR_WIDTH_DOUBLE: return info_uint(out, given(device, FEATURE_FP64, 1));
    case CL_DEVICE_NATIVE_VECTOR_WIDTH_CHAR:      return info_uint(out, native_width(device, 1));
    case CL_DEVICE_NATIVE_VECTOR_WIDTH_SHORT:     return info_uint(out, native_width(device, 2));
    case CL_DEVICE_NATIVE_VECTOR_WIDTH_INT:
    case CL_DEVICE_NATIVE_VECTOR_WIDTH_FLOAT:     return info_uint(out, native_width(device, 4));
    case CL_DEVICE_NATIVE_VECTOR_WIDTH_LONG:      return info_uint(out, native_width(device, 8));
    case CL_DEVICE_NATIVE_VECTOR_WIDTH_HALF:
        return info_uint(out, given(device, FEATURE_FP16, native_width(device, 2)));
    case CL_DEVICE_NATIVE_VECTOR_WIDTH_DOUBLE:
        return info_uint(out, given(device, FEATURE_FP64, native_width(device, 8)));
    case CL_DEVICE_HALF_FP_CONFIG:   return info_ulong(out, given(device, FEATURE_FP16, has->half_fp_config));
    case CL_DEVICE_SINGLE_FP_CONFIG: return info_ulong(out, has->single_fp_config);
    case CL_DEVICE_DOUBLE_FP_CONFIG:
        return info_ulong(out, given(device, FEATURE_FP64, has->double_fp_config));

    /* Memory */
    case CL_DEVICE_ADDRESS_BITS:                         return info_uint(out, 64);
    case CL_DEVICE_ENDIAN_LITTLE:                        return info_uint(out, CL_TRUE);
    case CL_DEVICE_GLOBAL_MEM_SIZE:                      return info_ulong(out, has->memory_size);
    case CL_DEVICE_MAX_MEM_ALLOC_SIZE:                   return info_ulong(out, has->max_allocation);
    case CL_DEVICE_GLOBAL_MEM_CACHE_TYPE:                return info_uint(out, CL_READ_WRITE_CACHE);
    case CL_DEVICE_GLOBAL_MEM_CACHE_SIZE:                return info_ulong(out, has->cache_size);
    case CL_DEVICE_GLOBAL_MEM_CACHELINE_SIZE:            return info_uint(out, has->cache_line_size);
    case CL_DEVICE_MEM_BASE_ADDR_ALIGN:                  return info_uint(out, MEMORY_ALIGNMENT * 8);
    case CL_DEVICE_MIN_DATA_TYPE_ALIGN_SIZE:             return info_uint(out, MEMORY_ALIGNMENT);
    case CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE:             return info_ulong(out, has->constant_buffer_size);
    case CL_DEVICE_MAX_CONSTANT_ARGS:                    return info_uint(out, MAX_CONSTANT_ARGUMENTS);
    case CL_DEVICE_MAX_PARAMETER_SIZE:                   return info_size(out, MAX_PARAMETER_SIZE);
    case CL_DEVICE_MAX_GLOBAL_VARIABLE_SIZE:
    case CL_DEVICE_GLOBAL_VARIABLE_PREFERRED_TOTAL_SIZE: return info_size(out, MAX_GLOBAL_VARIABLE_SIZE);
    case CL_DEVICE_LOCAL_MEM_TYPE:
        return info_uint(out, has->has_dedicated_local_memory ? CL_LOCAL : CL_GLOBAL);
    case CL_DEVICE_LOCAL_MEM_SIZE:                      return info_ulong(out, has->local_memory_size);
    case CL_DEVICE_PRINTF_BUFFER_SIZE:                  return info_size(out, PRINTF_STATED_SIZE);
    case CL_DEVICE_ERROR_CORRECTION_SUPPORT:            return info_uint(out, has->has_error_correction);
    case CL_DEVICE_HOST_UNIFIED_MEMORY:                 return info_uint(out, has->uses_host_memory || has->is_integrated);
    case CL_DEVICE_SVM_CAPABILITIES:                    return info_ulong(out, has->svm);
    case CL_DEVICE_PREFERRED_PLATFORM_ATOMIC_ALIGNMENT:
    case CL_DEVICE_PREFERRED_GLOBAL_ATOMIC_ALIGNMENT:
    case CL_DEVICE_PREFERRED_LOCAL_ATOMIC_ALIGNMENT:    return info_uint(out, 0);
    case CL_DEVICE_ATOMIC_MEMORY_CAPABILITIES:          return info_ulong(out, atomic_capabilities(device));
    case CL_DEVICE_ATOMIC_FENCE_CAPABILITIES:
        return info_ulong(out, atomic_capabilities(device) | CL_DEVICE_ATOMIC_SCOPE_WORK_ITEM);

    /* Queues */
    case CL_DEVICE_EXECUTION_CAPABILITIES:
        return info_ulong(out, CL_EXEC_KERNEL | given(device, FEATURE_NATIVE_KERNELS, CL_EXEC_NATIVE_KERNEL));
    case CL_DEVICE_PROFILING_TIMER_RESOLUTION:  return info_size(out, 1);
    case CL_DEVICE_PREFERRED_INTEROP_USER_SYNC: return info_uint(out, CL_TRUE);
    case CL_DEVICE_QUEUE_ON_HOST_PROPERTIES:    return info_ulong(out, QUEUE_MODES);
    case CL_DEVICE_QUEUE_ON_DEVICE_PROPERTIES:  return info_ulong(out, enqueues ? QUEUE_MODES : 0);
    case CL_DEVICE_QUEUE_ON_DEVICE_PREFERRED_SIZE:
        return info_uint(out, enqueues ? DEVICE_QUEUE_PREFERRED_SIZE : 0);
    case CL_DEVICE_QUEUE_ON_DEVICE_MAX_SIZE: return info_uint(out, enqueues ? DEVICE_QUEUE_MAX_SIZE : 0);
    case CL_DEVICE_MAX_ON_DEVICE_QUEUES:     return info_uint(out, enqueues ? DEVICE_QUEUE_MAX_COUNT : 0);
    case CL_DEVICE_MAX_ON_DEVICE_EVENTS:     return info_uint(out, enqueues ? DEVICE_QUEUE_MAX_EVENTS : 0);
    case CL_DEVICE_DEVICE_ENQUEUE_CAPABILITIES:
        return info_ulong(out,
                          enqueues ? CL_DEVICE_QUEUE_SUPPORTED | CL_DEVICE_QUEUE_REPLACEABLE_DEFAULT : 0);

    /* Images and pipes */
    case CL_DEVICE_IMAGE_SUPPORT:       return info_uint(out, has_images);
    case CL_DEVICE_MAX_READ_IMAGE_ARGS: return info_uint(out, has_images ? IMAGE_MAX_READ_ARGUMENTS : 0);
    case CL_DEVICE_MAX_WRITE_IMAGE_ARGS:
    case CL_DEVICE_MAX_READ_WRITE_IMAGE_ARGS:
        return info_uint(out, has_images ? IMAGE_MAX_WRITE_ARGUMENTS : 0);
    case CL_DEVICE_MAX_SAMPLERS:                 return info_uint(out, has_images ? IMAGE_MAX_SAMPLERS : 0);
    case CL_DEVICE_IMAGE2D_MAX_WIDTH:
    case CL_DEVICE_IMAGE2D_MAX_HEIGHT:           return info_size(out, has_images ? IMAGE_MAX_2D_SIZE : 0);
    case CL_DEVICE_IMAGE3D_MAX_WIDTH:
    case CL_DEVICE_IMAGE3D_MAX_HEIGHT:
    case CL_DEVICE_IMAGE3D_MAX_DEPTH:            return info_size(out, has_images ? IMAGE_MAX_3D_SIZE : 0);
    case CL_DEVICE_IMAGE_MAX_BUFFER_SIZE:        return info_size(out, has_images ? IMAGE_MAX_BUFFER_SIZE : 0);
    case CL_DEVICE_IMAGE_MAX_ARRAY_SIZE:         return info_size(out, has_images ? IMAGE_MAX_LAYERS : 0);
    case CL_DEVICE_IMAGE_PITCH_ALIGNMENT:        return info_uint(out, has_images ? IMAGE_PITCH_ALIGNMENT : 0);
    case CL_DEVICE_IMAGE_BASE_ADDRESS_ALIGNMENT: return info_uint(out, has_images ? IMAGE_BASE_ALIGNMENT : 0);
    case CL_DEVICE_PIPE_SUPPORT:                 return info_uint(out, has_pipes);
    case CL_DEVICE_MAX_PIPE_ARGS:                return info_uint(out, has_pipes ? PIPE_MAX_ARGUMENTS : 0);
    case CL_DEVICE_PIPE_MAX_ACTIVE_RESERVATIONS: return info_uint(out, has_pipes ? PIPE_MAX_RESERVATIONS : 0);
    case CL_DEVICE_PIPE_MAX_PACKET_SIZE:         return info_uint(out, has_pipes ? PIPE_MAX_PACKET_SIZE : 0);

    /* Sub-devices */
    case CL_DEVICE_PARENT_DEVICE:             return info_pointer(out, device->parent);
    case CL_DEVICE_REFERENCE_COUNT:           return info_uint(out, object_references(device));
    case CL_DEVICE_PARTITION_AFFINITY_DOMAIN: return info_ulong(out, 0);
    case CL_DEVICE_PARTITION_MAX_SUB_DEVICES: return info_uint(out, is_divisible ? has->compute_units : 0);
    case CL_DEVICE_PARTITION_PROPERTIES:
        return is_divisible ? info_bytes(out, partition_types, sizeof partition_types)
                            : info_bytes(out, &no_partition, sizeof no_partition);
    case CL_DEVICE_PARTITION_TYPE:
        return info_bytes(out, device->partition, device->partition_length * sizeof no_partition);

    /* Extensions */
    case CL_DEVICE_SEMAPHORE_TYPES_KHR: return info_uint(out, CL_SEMAPHORE_TYPE_BINARY_KHR);
    case CL_DEVICE_EXTERNAL_MEMORY_IMPORT_HANDLE_TYPES_KHR:
    case CL_DEVICE_EXTERNAL_MEMORY_IMPORT_ASSUME_LINEAR_IMAGES_HANDLE_TYPES_KHR:
        return info_list_of_one(out, device_has(device, FEATURE_IMPORTS),
                                CL_EXTERNAL_MEMORY_HANDLE_OPAQUE_FD_KHR);
    case CL_DEVICE_SEMAPHORE_IMPORT_HANDLE_TYPES_KHR:
        return info_list_of_one(out, device_has(device, FEATURE_IMPORTS), CL_SEMAPHORE_HANDLE_OPAQUE_FD_KHR);
    case CL_DEVICE_SEMAPHORE_EXPORT_HANDLE_TYPES_KHR: return info_reserve(out, 0);
    case CL_DEVICE_UUID_KHR:                          return info_bytes(out, has->uuid, sizeof has->uuid);
    case CL_DRIVER_UUID_KHR:                          return info_bytes(out, driver_uuid, sizeof driver_uuid);
    case CL_DEVICE_LUID_KHR:                          return info_bytes(out, no_luid, sizeof no_luid);
    case CL_DEVICE_LUID_VALID_KHR:
    case CL_DEVICE_NODE_MASK_KHR:                     return info_uint(out, 0);
    case CL_DEVICE_INTEGER_DOT_PRODUCT_CAPABILITIES_KHR:
        return info_ulong(out, CL_DEVICE_INTEGER_DOT_PRODUCT_INPUT_4x8BIT_PACKED_KHR |
                                   CL_DEVICE_INTEGER_DOT_PRODUCT_INPUT_4x8BIT_KHR);
    case CL_DEVICE_INTEGER_DOT_PRODUCT_ACCELERATION_PROPERTIES_8BIT_KHR:
    case CL_DEVICE_INTEGER_DOT_PRODUCT_ACCELERATION_PROPERTIES_4x8BIT_PACKED_KHR:
        return info_bytes(out, &not_accelerated, sizeof not_accelerated);
    case CL_DEVICE_KERNEL_CLOCK_CAPABILITIES_KHR:
        return info_ulong(out, given(device, FEATURE_KERNEL_CLOCK,
                                     CL_DEVICE_KERNEL_CLOCK_SCOPE_DEVICE_KHR |
                                         CL_DEVICE_KERNEL_CLOCK_SCOPE_WORK_GROUP_KHR |
                                         CL_DEVICE_KERNEL_CLOCK_SCOPE_SUB_GROUP_KHR));
    case CL_DEVICE_HALF_FP_ATOMIC_CAPABILITIES_EXT:
        return info_ulong(out, float_atomic_capabilities(device, FEATURE_FP16));
    case CL_DEVICE_SINGLE_FP_ATOMIC_CAPABILITIES_EXT:
        return info_ulong(out, float_atomic_capabilities(device, 0));
    case CL_DEVICE_DOUBLE_FP_ATOMIC_CAPABILITIES_EXT:
        return info_ulong(out, float_atomic_capabilities(device, FEATURE_FP64 | FEATURE_INT64_ATOMICS));
    case CL_DEVICE_CXX_FOR_OPENCL_NUMERIC_VERSION_EXT:
        return device_has(device, FEATURE_GENERIC_ADDRESS_SPACE) ? info_uint(out, CL_MAKE_VERSION(1, 0, 0))
                                                                 : info_unknown(out, param_name);
    case CL_DEVICE_PCI_BUS_INFO_KHR:
        return device_has(device, FEATURE_PCI_BUS_INFO) ? info_bytes(out, &pci, sizeof pci)
                                                        : info_unknown(out, param_name);
    case CL_DEVICE_COMMAND_BUFFER_CAPABILITIES_KHR:
        return info_ulong(out, CL_COMMAND_BUFFER_CAPABILITY_KERNEL_PRINTF_KHR |
                                   CL_COMMAND_BUFFER_CAPABILITY_SIMULTANEOUS_USE_KHR |
                                   (enqueues ? CL_COMMAND_BUFFER_CAPABILITY_DEVICE_SIDE_ENQUEUE_KHR : 0));
    case CL_DEVICE_COMMAND_BUFFER_SUPPORTED_QUEUE_PROPERTIES_KHR: return info_ulong(out, QUEUE_MODES);
    case CL_DEVICE_COMMAND_BUFFER_REQUIRED_QUEUE_PROPERTIES_KHR:  return info_ulong(out, 0);
    case CL_DEVICE_MUTABLE_DISPATCH_CAPABILITIES_KHR:             return info_ulong(out, MUTABLE_FIELDS);
    case CL_DEVICE_HOST_MEM_CAPABILITIES_INTEL:
    case CL_DEVICE_DEVICE_MEM_CAPABILITIES_INTEL:
    case CL_DEVICE_SINGLE_DEVICE_SHARED_MEM_CAPABILITIES_INTEL:
    case CL_DEVICE_CROSS_DEVICE_SHARED_MEM_CAPABILITIES_INTEL:
        return info_ulong(out, usm_capabilities(device));
    case CL_DEVICE_SHARED_SYSTEM_MEM_CAPABILITIES_INTEL:
        return info_ulong(out, has->svm & CL_DEVICE_SVM_FINE_GRAIN_SYSTEM ? usm_capabilities(device) : 0);

    default: return info_from_backend(out, device, param_name);
    }
}
