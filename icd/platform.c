/* The entry points for the platform, and the list of devices. */
#include "icd/platform.h"

#include "icd/info.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

cl_int clIcdGetPlatformIDsKHR(cl_uint num_entries, cl_platform_id *platforms, cl_uint *num_platforms)
{
    API_ENTRY();
    if (platforms ? !num_entries : !num_platforms)
        return refuse(NULL, CL_INVALID_VALUE, "there is no room for an answer");
    if (platforms)
        platforms[0] = dispatch_platform();
    if (num_platforms)
        *num_platforms = 1;
    return CL_SUCCESS;
}

cl_int info_version_text(struct info out, const char *prefix, cl_version version)
{
    char text[64];
    (void)snprintf(text, sizeof text, "%s %u.%u Weft " WEFT_VERSION, prefix, CL_VERSION_MAJOR(version),
                   CL_VERSION_MINOR(version));
    return info_text(out, text);
}

static bool all_devices_import(void)
{
    cl_platform_id platform = platform_with_devices();
    for (cl_uint i = 0; i < platform->device_count; i++)
        if (!device_has(platform->devices[i], FEATURE_IMPORTS))
            return false;
    return platform->device_count;
}

cl_int clGetPlatformInfo(cl_platform_id platform, cl_platform_info param_name, size_t param_value_size,
                         void *param_value, size_t *param_value_size_ret)
{
    API_ENTRY();
    TRY(validate_platform(platform));

    struct info out = {NULL, param_value_size, param_value, param_value_size_ret};
    switch (param_name) {
    case CL_PLATFORM_PROFILE:         return info_text(out, "FULL_PROFILE");
    case CL_PLATFORM_VERSION:         return info_version_text(out, "OpenCL", OPENCL_VERSION);
    case CL_PLATFORM_NUMERIC_VERSION: return info_uint(out, OPENCL_VERSION);
    case CL_PLATFORM_NAME:
    case CL_PLATFORM_VENDOR:          return info_text(out, "Weft");
    case CL_PLATFORM_EXTENSIONS:      return info_names(out, devices_common_extensions());
    case CL_PLATFORM_EXTENSIONS_WITH_VERSION:
        return info_names_with_versions(out, devices_common_extensions());
    case CL_PLATFORM_SEMAPHORE_TYPES_KHR: return info_uint(out, CL_SEMAPHORE_TYPE_BINARY_KHR);
    case CL_PLATFORM_EXTERNAL_MEMORY_IMPORT_HANDLE_TYPES_KHR:
        return info_list_of_one(out, all_devices_import(), CL_EXTERNAL_MEMORY_HANDLE_OPAQUE_FD_KHR);
    case CL_PLATFORM_SEMAPHORE_IMPORT_HANDLE_TYPES_KHR:
        return info_list_of_one(out, all_devices_import(), CL_SEMAPHORE_HANDLE_OPAQUE_FD_KHR);
    case CL_PLATFORM_SEMAPHORE_EXPORT_HANDLE_TYPES_KHR: return info_reserve(out, 0);
    case CL_PLATFORM_HOST_TIMER_RESOLUTION:             return info_ulong(out, 1);
    case CL_PLATFORM_ABSENCES_WEFT:
        return info_text(out, bytes_text(&platform_with_devices()->unavailable_reasons));
    case CL_PLATFORM_ICD_SUFFIX_KHR: return info_text(out, "WEFT");
    default:                         return info_unknown(out, param_name);
    }
}

cl_int find_devices_of_type(cl_device_type type, cl_device_id found[MAX_DEVICES], cl_uint *count)
{
    const cl_device_type known = CL_DEVICE_TYPE_DEFAULT | CL_DEVICE_TYPE_CPU | CL_DEVICE_TYPE_GPU |
                                 CL_DEVICE_TYPE_ACCELERATOR | CL_DEVICE_TYPE_CUSTOM;
    if (type != CL_DEVICE_TYPE_ALL && (!type || type & ~known))
        return refuse(NULL, CL_INVALID_DEVICE_TYPE, "0x%" PRIx64 " is not a device type", type);

    cl_platform_id platform = platform_with_devices();
    *count = 0;
    cl_device_type default_type = CL_DEVICE_TYPE_DEFAULT; /* Only the first available device has it. */
    for (cl_uint i = 0; i < platform->device_count; i++) {
        cl_device_id device = platform->devices[i];
        if (!device_is_available(device))
            continue;
        if (type & (device->type | default_type))
            found[(*count)++] = device;
        default_type = 0;
    }
    /* Programs choose a device by trying types, so a type without devices is not reported as an error. */
    return *count ? CL_SUCCESS : CL_DEVICE_NOT_FOUND;
}

cl_int clGetDeviceIDs(cl_platform_id platform, cl_device_type device_type, cl_uint num_entries,
                      cl_device_id *devices, cl_uint *num_devices)
{
    API_ENTRY();
    TRY(validate_platform(platform));
    if (devices ? !num_entries : !num_devices)
        return refuse(NULL, CL_INVALID_VALUE, "there is no room for an answer");

    cl_device_id found[MAX_DEVICES];
    cl_uint count = 0;
    cl_int status = find_devices_of_type(device_type, found, &count);
    if (devices)
        memcpy((void *)devices, (void *)found, MIN(count, num_entries) * sizeof(cl_device_id));
    if (num_devices)
        *num_devices = count;
    return status;
}
