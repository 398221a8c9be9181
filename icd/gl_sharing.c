/* The entry points of cl_khr_gl_sharing and cl_khr_gl_event. */
#include "icd/context.h"
#include "icd/info.h"
#include "icd/platform.h"
#include "runtime/gl/fence.h"
#include "runtime/gl/object.h"
#include "runtime/gl/transfer.h"

/* Every device can share with every OpenGL context, and the first is the fastest. */
cl_int clGetGLContextInfoKHR(const cl_context_properties *properties, cl_gl_context_info param_name,
                             size_t param_value_size, void *param_value, size_t *param_value_size_ret)
{
    API_ENTRY();
    struct context_request request;
    TRY(read_context_properties(properties, &request));
    if (!request.gl.context)
        return refuse(NULL, CL_INVALID_GL_SHAREGROUP_REFERENCE_KHR, "the properties name no OpenGL context");
    cl_device_id devices[MAX_DEVICES];
    cl_uint count = 0;
    TRY(find_devices_of_type(CL_DEVICE_TYPE_ALL, devices, &count));

    struct info out = {NULL, param_value_size, param_value, param_value_size_ret};
    switch (param_name) {
    case CL_CURRENT_DEVICE_FOR_GL_CONTEXT_KHR: return info_pointer(out, devices[0]);
    case CL_DEVICES_FOR_GL_CONTEXT_KHR:        return info_bytes(out, (void *)devices, count * sizeof(cl_device_id));
    default:                                   return info_unknown(out, param_name);
    }
}

static cl_int validate_gl_context(cl_context context)
{
    TRY(validate_object(context, OBJECT_CONTEXT));
    if (!context->gl_share)
        return refuse(context, CL_INVALID_CONTEXT, "the context was made without CL_GL_CONTEXT_KHR");
    return CL_SUCCESS;
}

/* An object of type 0 is a texture whose target the entry point does not take. */
static cl_int validate_and_create(cl_context context, cl_mem_flags flags, struct gl_object object,
                                  cl_mem *memory)
{
    TRY(validate_gl_context(context));
    if (flags && flags != CL_MEM_READ_WRITE && flags != CL_MEM_READ_ONLY && flags != CL_MEM_WRITE_ONLY)
        return refuse(context, CL_INVALID_VALUE,
                      "the flags of a shared object only say whether kernels read or write it");
    if (!object.type)
        return refuse(context, CL_INVALID_VALUE, "0x%x is not a target that this function takes",
                      object.target);
    if (object.type != CL_GL_OBJECT_BUFFER)
        TRY(validate_context_feature(context, FEATURE_IMAGES, "images"));
    return gl_object_create(context, flags ? flags : CL_MEM_READ_WRITE, object, memory);
}

static cl_mem create(cl_context context, cl_mem_flags flags, struct gl_object object, cl_int *status)
{
    cl_mem memory = NULL;
    set_status(status, validate_and_create(context, flags, object, &memory));
    return memory;
}

cl_mem clCreateFromGLBuffer(cl_context context, cl_mem_flags flags, cl_GLuint bufobj, cl_int *errcode_ret)
{
    API_ENTRY();
    return create(context, flags,
                  (struct gl_object){bufobj, GL_COPY_READ_BUFFER, 0, .type = CL_GL_OBJECT_BUFFER},
                  errcode_ret);
}

cl_mem clCreateFromGLRenderbuffer(cl_context context, cl_mem_flags flags, cl_GLuint renderbuffer,
                                  cl_int *errcode_ret)
{
    API_ENTRY();
    return create(context, flags,
                  (struct gl_object){renderbuffer, GL_RENDERBUFFER, 0, .type = CL_GL_OBJECT_RENDERBUFFER},
                  errcode_ret);
}

cl_mem clCreateFromGLTexture(cl_context context, cl_mem_flags flags, cl_GLenum target, cl_GLint miplevel,
                             cl_GLuint texture, cl_int *errcode_ret)
{
    API_ENTRY();
    return create(context, flags,
                  (struct gl_object){texture, target, miplevel, .type = gl_texture_type(target)},
                  errcode_ret);
}

cl_mem clCreateFromGLTexture2D(cl_context context, cl_mem_flags flags, cl_GLenum target, cl_GLint miplevel,
                               cl_GLuint texture, cl_int *errcode_ret)
{
    API_ENTRY();
    cl_gl_object_type type = gl_texture_type(target) == CL_GL_OBJECT_TEXTURE2D ? CL_GL_OBJECT_TEXTURE2D : 0;
    return create(context, flags, (struct gl_object){texture, target, miplevel, .type = type}, errcode_ret);
}

cl_mem clCreateFromGLTexture3D(cl_context context, cl_mem_flags flags, cl_GLenum target, cl_GLint miplevel,
                               cl_GLuint texture, cl_int *errcode_ret)
{
    API_ENTRY();
    cl_gl_object_type type = target == GL_TEXTURE_3D ? CL_GL_OBJECT_TEXTURE3D : 0;
    return create(context, flags, (struct gl_object){texture, target, miplevel, .type = type}, errcode_ret);
}

static cl_int validate_shared(cl_mem memory)
{
    TRY(validate_object(memory, OBJECT_MEMORY));
    if (!memory->gl_object)
        return refuse(memory->context, CL_INVALID_GL_OBJECT,
                      "the memory object was not made from one of OpenGL's");
    return CL_SUCCESS;
}

cl_int clGetGLObjectInfo(cl_mem memobj, cl_gl_object_type *gl_object_type, cl_GLuint *gl_object_name)
{
    API_ENTRY();
    TRY(validate_shared(memobj));
    if (gl_object_type)
        *gl_object_type = memobj->gl_object->type;
    if (gl_object_name)
        *gl_object_name = memobj->gl_object->name;
    return CL_SUCCESS;
}

cl_int clGetGLTextureInfo(cl_mem memobj, cl_gl_texture_info param_name, size_t param_value_size,
                          void *param_value, size_t *param_value_size_ret)
{
    API_ENTRY();
    TRY(validate_shared(memobj));
    const struct gl_object *object = memobj->gl_object;
    if (!gl_texture_type(object->target))
        return refuse(memobj->context, CL_INVALID_GL_OBJECT, "the memory object was not made from a texture");
    if (!param_value && !param_value_size_ret)
        return refuse(memobj->context, CL_INVALID_VALUE, "there is no room for an answer");

    struct info out = {memobj->context, param_value_size, param_value, param_value_size_ret};
    switch (param_name) {
    case CL_GL_TEXTURE_TARGET: return info_uint(out, object->target);
    case CL_GL_MIPMAP_LEVEL:   return info_uint(out, object->level);
    default:                   return info_unknown(out, param_name);
    }
}

/* cl_khr_gl_event orders both commands with the calling thread's OpenGL context, if it has one. So the call
 * waits for that context before an acquisition, and for the command after a release. */
static cl_int enqueue_transfer(cl_command_queue queue, enum gl_direction direction, const cl_mem *objects,
                               cl_uint count, struct event_list waits, cl_event *event)
{
    TRY(validate_enqueue(queue, waits));
    cl_context context = queue->context;
    TRY(validate_gl_context(context));
    TRY(validate_list(context, CL_INVALID_VALUE, "mem_objects", (const void *)objects, count));
    for (cl_uint i = 0; i < count; i++) {
        TRY(validate_memory(queue, objects[i]));
        TRY(validate_shared(objects[i]));
    }
    struct operation *operation = NULL;
    TRY(gl_transfer(queue, direction, objects, count, &operation));
    if (direction == GL_RELEASE)
        return queue_submit(queue, CL_COMMAND_RELEASE_GL_OBJECTS, operation, waits,
                            count && gl_caller_has_context(context->gl_share), event);
    gl_finish_caller(context->gl_share);
    return queue_submit(queue, CL_COMMAND_ACQUIRE_GL_OBJECTS, operation, waits, false, event);
}

cl_int clEnqueueAcquireGLObjects(cl_command_queue command_queue, cl_uint num_objects,
                                 const cl_mem *mem_objects, cl_uint num_events_in_wait_list,
                                 const cl_event *event_wait_list, cl_event *event)
{
    API_ENTRY();
    struct event_list waits = {event_wait_list, num_events_in_wait_list};
    return enqueue_transfer(command_queue, GL_ACQUIRE, mem_objects, num_objects, waits, event);
}

cl_int clEnqueueReleaseGLObjects(cl_command_queue command_queue, cl_uint num_objects,
                                 const cl_mem *mem_objects, cl_uint num_events_in_wait_list,
                                 const cl_event *event_wait_list, cl_event *event)
{
    API_ENTRY();
    struct event_list waits = {event_wait_list, num_events_in_wait_list};
    return enqueue_transfer(command_queue, GL_RELEASE, mem_objects, num_objects, waits, event);
}

cl_event clCreateEventFromGLsyncKHR(cl_context context, cl_GLsync sync, cl_int *errcode_ret)
{
    API_ENTRY();
    cl_event event = NULL;
    cl_int status = validate_gl_context(context);
    set_status(errcode_ret, status == CL_SUCCESS ? gl_fence_create_event(context, sync, &event) : status);
    return event;
}
