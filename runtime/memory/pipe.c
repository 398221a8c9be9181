/* Creates empty pipes. */
#include "runtime/memory/pipe.h"

#include "compiler/abi/pipe_layout.h"
#include "runtime/core/error.h"

#include <stdlib.h>

static cl_int write_header(cl_mem memory, cl_uint capacity, size_t size)
{
    struct pipe_header *header = calloc(1, size);
    if (!header)
        return refuse_no_memory(memory->context);

    header->capacity = capacity;
    header->packets = size;
    cl_int status = memory_initialize((struct memory_ref){memory, NULL, 0, size, size},
                                      (struct memory_ref){NULL, header, 0, size, size}, extent_linear(size));
    free(header);
    return status;
}

cl_int pipe_create(cl_context context, cl_mem_flags flags, cl_uint packet_size, cl_uint capacity,
                   struct pipe **pipe)
{
    size_t header_size = round_up(sizeof(struct pipe_header) + capacity * sizeof(uint32_t), 128);
    struct memory_request request = {.structure_size = sizeof(struct pipe),
                                     .type = CL_MEM_OBJECT_PIPE,
                                     .flags = flags,
                                     .size = header_size + (size_t)packet_size * capacity};
    cl_mem memory;

    if (request.size > context_max_allocation(context))
        return refuse(context, CL_MEM_OBJECT_ALLOCATION_FAILURE, "the pipe would take %zu bytes",
                      request.size);
    TRY(memory_create(context, &request, &memory));
    cl_int status = write_header(memory, capacity, header_size);
    if (status != CL_SUCCESS) {
        object_release(memory);
        return status;
    }
    *pipe = (struct pipe *)memory;
    (*pipe)->packet_size = packet_size;
    (*pipe)->capacity = capacity;
    return CL_SUCCESS;
}
