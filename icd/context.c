/* The entry points for contexts. */
#include "icd/info.h"
#include "icd/platform.h"

#include <inttypes.h>

static cl_int validate_property(cl_context_properties name, const cl_context_properties *value)
{
    if (name == CL_CONTEXT_PLATFORM)
        return *value == (cl_context_properties)platform_get()
                   ? CL_SUCCESS
                   : refuse(NULL, CL_INVALID_PLATFORM, "CL_CONTEXT_PLATFORM is not Weft's platform");
    if (name != CL_CONTEXT_INTEROP_USER_SYNC)
        return refuse(NULL, CL_INVALID_PROPERTY, "0x%" PRIXPTR " is not a context property that Weft has",
                      name);
    if (*value != CL_TRUE && *value != CL_FALSE)
        return refuse(NULL, CL_INVALID_PROPERTY, "CL_CONTEXT_INTEROP_USER_SYNC is neither true nor false");
    return CL_SUCCESS;
}

/* Validates the properties and the callback of a new context. `count` gets the length of the list with its
 * final 0. */
static cl_int validate_request(const cl_context_properties *properties, context_notify notify, void *data,
                               size_t *count)
{
    size_t length = 0;
    for (; properties && properties[length]; length += 2) {
        TRY(validate_property(properties[length], &properties[length + 1]));
        for (size_t i = 0; i < length; i += 2)
            if (properties[i] == properties[length])
                return refuse(NULL, CL_INVALID_PROPERTY, "property 0x%" PRIXPTR " is given twice",
                              properties[i]);
    }
    *count = properties ? length + 1 : 0;
    if (data && !notify)
        return refuse(NULL, CL_INVALID_VALUE, "user_data is given without a callback");
    return CL_SUCCESS;
}

static cl_int create_from_devices(const cl_context_properties *properties, cl_uint count,
                                  const cl_device_id *devices, context_notify notify, void *data,
                                  cl_context *context)
{
    size_t property_count = 0;
    TRY(validate_request(properties, notify, data, &property_count));
    if (!devices || !count)
        return refuse(NULL, CL_INVALID_VALUE, "no device is given");
    for (cl_uint i = 0; i < count; i++) {
        TRY(validate_object(devices[i], OBJECT_DEVICE));
        if (!device_is_available(devices[i]))
            return refuse(NULL, CL_DEVICE_NOT_AVAILABLE, "%s cannot be used after a fork",
                          device_capabilities(devices[i])->name);
    }
    return context_create(devices, count, properties, property_count, notify, data, context);
}

cl_context clCreateContext(const cl_context_properties *properties, cl_uint num_devices,
                           const cl_device_id *devices, context_notify pfn_notify, void *user_data,
                           cl_int *errcode_ret)
{
    API_ENTRY();
    cl_context context = NULL;
    set_status(errcode_ret,
               create_from_devices(properties, num_devices, devices, pfn_notify, user_data, &context));
    return context;
}

static cl_int create_from_type(const cl_context_properties *properties, cl_device_type type,
                               context_notify notify, void *data, cl_context *context)
{
    size_t property_count = 0;
    cl_device_id devices[MAX_DEVICES];
    cl_uint count = 0;
    TRY(validate_request(properties, notify, data, &property_count));
    TRY(find_devices_of_type(type, devices, &count));
    return context_create(devices, count, properties, property_count, notify, data, context);
}

cl_context clCreateContextFromType(const cl_context_properties *properties, cl_device_type device_type,
                                   context_notify pfn_notify, void *user_data, cl_int *errcode_ret)
{
    API_ENTRY();
    cl_context context = NULL;
    set_status(errcode_ret, create_from_type(properties, device_type, pfn_notify, user_data, &context));
    return context;
}

cl_int clRetainContext(cl_context context)
{
    API_ENTRY();
    return retain_handle(context, OBJECT_CONTEXT);
}

cl_int clReleaseContext(cl_context context)
{
    API_ENTRY();
    return release_handle(context, OBJECT_CONTEXT);
}

cl_int clGetContextInfo(cl_context context, cl_context_info param_name, size_t param_value_size,
                        void *param_value, size_t *param_value_size_ret)
{
    API_ENTRY();
    TRY(validate_object(context, OBJECT_CONTEXT));

    struct info out = {context, param_value_size, param_value, param_value_size_ret};
    switch (param_name) {
    case CL_CONTEXT_REFERENCE_COUNT: return info_uint(out, object_references(context));
    case CL_CONTEXT_NUM_DEVICES:     return info_uint(out, context->device_count);
    case CL_CONTEXT_DEVICES:
        return info_bytes(out, context->devices, context->device_count * sizeof(cl_device_id));
    case CL_CONTEXT_PROPERTIES:
        return info_bytes(out, context->properties, context->property_count * sizeof *context->properties);
    default: return info_unknown(out, param_name);
    }
}

cl_int clSetContextDestructorCallback(cl_context context, void(CL_CALLBACK *pfn_notify)(cl_context, void *),
                                      void *user_data)
{
    API_ENTRY();
    TRY(validate_object(context, OBJECT_CONTEXT));
    return add_destructor(context, &context->destructors, (destructor_function)pfn_notify, user_data);
}
