/* Finds the platform's devices, and asks which optional features they have. */
#include "support/internal.h"

enum { MAX_DEVICES = 64, MESA_VENDOR_ID = 0x10005 };

struct device_choice chosen_device;

cl_platform_id find_platform(void)
{
    cl_platform_id platform;
    char name[256];

    assert_ok(clGetPlatformIDs(1, &platform, NULL));
    assert_ok(clGetPlatformInfo(platform, CL_PLATFORM_NAME, sizeof name, name, NULL));
    if (!getenv("TEST_VENDORS"))
        assert_string_equal(name, "Weft");
    return platform;
}

cl_device_id find_device(struct device_choice choice)
{
    cl_device_id devices[MAX_DEVICES];
    cl_uint count;
    cl_int status = clGetDeviceIDs(find_platform(), choice.type, MAX_DEVICES, devices, &count);

    if (status == CL_DEVICE_NOT_FOUND)
        return NULL;
    assert_ok(status);
    return choice.index < count && choice.index < MAX_DEVICES ? devices[choice.index] : NULL;
}

static bool has_extension(cl_device_id device, const char *name)
{
    char extensions[8192];

    assert_ok(clGetDeviceInfo(device, CL_DEVICE_EXTENSIONS, sizeof extensions, extensions, NULL));
    return strstr(extensions, name) != NULL;
}

cl_ulong device_number(cl_device_id device, cl_device_info name)
{
    cl_ulong value = 0;

    assert_ok(clGetDeviceInfo(device, name, sizeof value, &value, NULL));
    return value;
}

size_t largest_sub_group(cl_device_id device)
{
    size_t sizes[8], bytes = 0;

    assert_ok(clGetDeviceInfo(device, CL_DEVICE_SUB_GROUP_SIZES_INTEL, sizeof sizes, sizes, &bytes));
    return sizes[bytes / sizeof *sizes - 1];
}

static bool has_feature(cl_device_id device, enum feature feature)
{
    switch (feature) {
    case NEEDS_DOUBLES:          return has_extension(device, "cl_khr_fp64");
    case NEEDS_HALVES:           return has_extension(device, "cl_khr_fp16");
    case NEEDS_INT64_ATOMICS:    return has_extension(device, "cl_khr_int64_base_atomics");
    case NEEDS_USM:              return has_extension(device, "cl_intel_unified_shared_memory");
    case NEEDS_DEVICE_ADDRESSES: return has_extension(device, "cl_ext_buffer_device_address");
    case NEEDS_CUDA:             return has_extension(device, "cl_nv_device_attribute_query");
    case NEEDS_MATRICES:         return has_extension(device, "cl_weft_cooperative_matrix");
    case NEEDS_HARDWARE:         return device_number(device, CL_DEVICE_VENDOR_ID) != MESA_VENDOR_ID;
    case NEEDS_DENORMALS:
        return device_number(device, CL_DEVICE_SINGLE_FP_CONFIG) & CL_FP_DENORM &&
               (!has_feature(device, NEEDS_DOUBLES) ||
                device_number(device, CL_DEVICE_DOUBLE_FP_CONFIG) & CL_FP_DENORM);
    case NEEDS_VULKAN:
        return device_number(device, CL_DEVICE_TYPE) & CL_DEVICE_TYPE_GPU && !has_feature(device, NEEDS_CUDA);
    case NEEDS_FORWARD_PROGRESS:
        return device_number(device, CL_DEVICE_SUB_GROUP_INDEPENDENT_FORWARD_PROGRESS);
    case NEEDS_SVM:    return device_number(device, CL_DEVICE_SVM_CAPABILITIES);
    case NEEDS_IMAGES: return device_number(device, CL_DEVICE_IMAGE_SUPPORT);
    }
    fail_msg("%d is not a feature", feature);
    return false;
}

bool device_has(cl_device_id device, unsigned features)
{
    for (unsigned feature = 1; feature <= features; feature <<= 1)
        if ((features & feature) && !has_feature(device, feature))
            return false;
    return true;
}
