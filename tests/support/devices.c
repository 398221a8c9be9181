/* Finds the platform's devices, and asks which optional features they have. */
#include "support/internal.h"

enum { MAX_DEVICES = 64 };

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

static bool has_feature(cl_device_id device, enum feature feature)
{
    cl_device_svm_capabilities svm;
    cl_bool images;

    switch (feature) {
    case NEEDS_DOUBLES:          return has_extension(device, "cl_khr_fp64");
    case NEEDS_HALVES:           return has_extension(device, "cl_khr_fp16");
    case NEEDS_INT64_ATOMICS:    return has_extension(device, "cl_khr_int64_base_atomics");
    case NEEDS_USM:              return has_extension(device, "cl_intel_unified_shared_memory");
    case NEEDS_DEVICE_ADDRESSES: return has_extension(device, "cl_ext_buffer_device_address");
    case NEEDS_SVM:
        assert_ok(clGetDeviceInfo(device, CL_DEVICE_SVM_CAPABILITIES, sizeof svm, &svm, NULL));
        return svm != 0;
    case NEEDS_IMAGES:
        assert_ok(clGetDeviceInfo(device, CL_DEVICE_IMAGE_SUPPORT, sizeof images, &images, NULL));
        return images;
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
