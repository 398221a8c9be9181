/* The entry points for pipes. */
#include "runtime/memory/pipe.h"

#include "icd/info.h"

static cl_int create_pipe(cl_context context, cl_mem_flags flags, cl_uint packet_size, cl_uint capacity,
                          const cl_pipe_properties *properties, struct pipe **pipe)
{
    cl_mem_flags allowed = CL_MEM_READ_WRITE | CL_MEM_HOST_NO_ACCESS;

    TRY(validate_object(context, OBJECT_CONTEXT));
    TRY(validate_context_feature(context, FEATURE_PIPES, "pipes"));
    if (flags & ~allowed)
        return refuse(context, CL_INVALID_VALUE,
                      "a pipe takes only CL_MEM_READ_WRITE and CL_MEM_HOST_NO_ACCESS");
    if (properties && properties[0])
        return refuse(context, CL_INVALID_VALUE, "pipes have no properties");
    if (!capacity || !packet_size || packet_size > PIPE_MAX_PACKET_SIZE)
        return refuse(context, CL_INVALID_PIPE_SIZE,
                      "a pipe holds 1 or more packets of 1 to %d bytes, not %u of %u", PIPE_MAX_PACKET_SIZE,
                      capacity, packet_size);
    TRY(pipe_create(context, flags ? flags : allowed, packet_size, capacity, pipe));
    (*pipe)->has_property_list = properties != NULL;
    return CL_SUCCESS;
}

cl_mem clCreatePipe(cl_context context, cl_mem_flags flags, cl_uint pipe_packet_size,
                    cl_uint pipe_max_packets, const cl_pipe_properties *properties, cl_int *errcode_ret)
{
    API_ENTRY();
    struct pipe *pipe = NULL;

    set_status(errcode_ret,
               create_pipe(context, flags, pipe_packet_size, pipe_max_packets, properties, &pipe));
    return (cl_mem)pipe;
}

cl_int clGetPipeInfo(cl_mem pipe, cl_pipe_info param_name, size_t param_value_size, void *param_value,
                     size_t *param_value_size_ret)
{
    API_ENTRY();
    TRY(validate_object(pipe, OBJECT_MEMORY));
    if (pipe->type != CL_MEM_OBJECT_PIPE)
        return refuse(pipe->context, CL_INVALID_MEM_OBJECT, "the memory object is not a pipe");

    const struct pipe *self = (const struct pipe *)pipe;
    const cl_pipe_properties end = 0;
    struct info out = {pipe->context, param_value_size, param_value, param_value_size_ret};
    switch (param_name) {
    case CL_PIPE_PACKET_SIZE: return info_uint(out, self->packet_size);
    case CL_PIPE_MAX_PACKETS: return info_uint(out, self->capacity);
    case CL_PIPE_PROPERTIES:  return info_bytes(out, &end, self->has_property_list ? sizeof end : 0);
    default:                  return info_unknown(out, param_name);
    }
}
