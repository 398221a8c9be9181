/* The entry points for contexts. */
#include "icd/context.h"

#include "icd/info.h"
#include "icd/platform.h"

#include <CL/cl_gl.h>
#include <inttypes.h>

/* A display of 0 is the default, and names none. */
static cl_int read_display(const struct window_system *system, void *display, struct gl_request *gl)
{
    if (!display)
        return CL_SUCCESS;
    if (gl->display)
        return refuse(NULL, CL_INVALID_OPERATION, "both an EGL and a GLX display are given");
    gl->system = system;
    gl->display = display;
    return CL_SUCCESS;
}

static cl_int read_property(cl_context_properties name, cl_context_properties value, struct gl_request *gl)
{
    switch (name) {
    case CL_CONTEXT_PLATFORM:
        if (value != (cl_context_properties)platform_get())
            return refuse(NULL, CL_INVALID_PLATFORM, "CL_CONTEXT_PLATFORM is not Weft's platform");
        return CL_SUCCESS;
    case CL_CONTEXT_INTEROP_USER_SYNC:
        if (value != CL_TRUE && value != CL_FALSE)
            return refuse(NULL, CL_INVALID_PROPERTY,
                          "CL_CONTEXT_INTEROP_USER_SYNC is neither true nor false");
        return CL_SUCCESS;
    case CL_GL_CONTEXT_KHR:  gl->context = (void *)value; return CL_SUCCESS;
    case CL_EGL_DISPLAY_KHR: return read_display(&egl_system, (void *)value, gl);
    case CL_GLX_DISPLAY_KHR: return read_display(&glx_system, (void *)value, gl);
    case CL_WGL_HDC_KHR:
    case CL_CGL_SHAREGROUP_KHR:
        return value ? refuse(NULL, CL_INVALID_OPERATION, "Weft shares through EGL and GLX only")
                     : CL_SUCCESS;
    default:
        return refuse(NULL, CL_INVALID_PROPERTY, "0x%" PRIXPTR " is not a context property that Weft has",
                      name);
    }
}

cl_int read_context_properties(const cl_context_properties *properties, struct context_request *request)
{
    *request = (struct context_request){0};
    size_t length = 0;
    for (; properties && properties[length]; length += 2) {
        for (size_t i = 0; i < length; i += 2)
            if (properties[i] == properties[length])
                return refuse(NULL, CL_INVALID_PROPERTY, "property 0x%" PRIXPTR " is given twice",
                              properties[i]);
        TRY(read_property(properties[length], properties[length + 1], &request->gl));
    }
    request->property_count = properties ? length + 1 : 0;
    if (request->gl.context && !request->gl.display)
        return refuse(NULL, CL_INVALID_GL_SHAREGROUP_REFERENCE_KHR,
                      "CL_GL_CONTEXT_KHR needs CL_EGL_DISPLAY_KHR or CL_GLX_DISPLAY_KHR");
    return CL_SUCCESS;
}

static cl_int validate_request(const cl_context_properties *properties, context_notify notify, void *data,
                               struct context_request *request)
{
    TRY(read_context_properties(properties, request));
    if (data && !notify)
        return refuse(NULL, CL_INVALID_VALUE, "user_data is given without a callback");
    return CL_SUCCESS;
}

/* Gives a new context its share, or else releases it. */
static cl_int share_with_gl(struct gl_request request, cl_context *context)
{
    cl_int status = request.context ? gl_share_create(request, &(*context)->gl_share) : CL_SUCCESS;
    if (status != CL_SUCCESS) {
        object_release(*context);
        *context = NULL;
    }
    return status;
}

static cl_int create_from_devices(const cl_context_properties *properties, cl_uint count,
                                  const cl_device_id *devices, context_notify notify, void *data,
                                  cl_context *context)
{
    struct context_request request;
    TRY(validate_request(properties, notify, data, &request));
    if (!devices || !count)
        return refuse(NULL, CL_INVALID_VALUE, "no device is given");
    for (cl_uint i = 0; i < count; i++) {
        TRY(validate_object(devices[i], OBJECT_DEVICE));
        if (!device_is_available(devices[i]))
            return refuse(NULL, CL_DEVICE_NOT_AVAILABLE, "%s cannot be used after a fork",
                          device_capabilities(devices[i])->name);
    }
    TRY(context_create(devices, count, properties, request.property_count, notify, data, context));
    return share_with_gl(request.gl, context);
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
    struct context_request request;
    cl_device_id devices[MAX_DEVICES];
    cl_uint count = 0;
    TRY(validate_request(properties, notify, data, &request));
    TRY(find_devices_of_type(type, devices, &count));
    TRY(context_create(devices, count, properties, request.property_count, notify, data, context));
    return share_with_gl(request.gl, context);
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
