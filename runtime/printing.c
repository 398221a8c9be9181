/* The printf buffers of an executable. */
#include "runtime/printing.h"

#include "base/printf_buffer.h"
#include "runtime/report.h"

#include <stdio.h>
#include <stdlib.h>

struct print_buffer {
    struct print_buffer *next;
    uint64_t address;
};

/* Plain memory costs nothing until it is touched. A GPU's buffer is pinned. */
static size_t buffer_size(const struct executable *executable)
{
    return (size_t)PRINTING_STATED_SIZE *
           (device_capabilities(executable->device)->uses_host_memory ? 64 : 4);
}

static cl_int take_buffer(struct executable *executable, struct print_buffer **buffer)
{
    pthread_mutex_lock(&executable->spare_lock);
    *buffer = executable->spare_print_buffers;
    if (*buffer)
        executable->spare_print_buffers = (*buffer)->next;
    pthread_mutex_unlock(&executable->spare_lock);
    if (*buffer)
        return CL_SUCCESS;

    *buffer = malloc(sizeof **buffer);
    if (!*buffer)
        return refuse_no_memory(executable->context);
    cl_int status = device_allocate(executable->context, executable->device, MEMORY_HOST,
                                    buffer_size(executable), &(*buffer)->address);
    if (status != CL_SUCCESS)
        free(*buffer);
    return status;
}

cl_int printing_begin(struct executable *executable, struct launch_header *header,
                      struct print_buffer **buffer)
{
    TRY(take_buffer(executable, buffer));
    header->printf_buffer = (*buffer)->address;
    printf_buffer_start(host_pointer_at(header->printf_buffer), buffer_size(executable));
    return CL_SUCCESS;
}

void printing_end(struct executable *executable, struct print_buffer *buffer, bool has_run)
{
    struct bytes text = {0};
    if (has_run)
        printf_buffer_format(host_pointer_at(buffer->address), buffer_size(executable), &text);
    if (text.size) {
        (void)fwrite(text.data, 1, text.size, stdout);
        (void)fflush(stdout);
    }
    bytes_free(&text);

    pthread_mutex_lock(&executable->spare_lock);
    buffer->next = executable->spare_print_buffers;
    executable->spare_print_buffers = buffer;
    pthread_mutex_unlock(&executable->spare_lock);
}

cl_int printing_run(struct executable *executable, struct work *work)
{
    struct print_buffer *buffer = NULL;
    TRY(printing_begin(executable, work->launch.block, &buffer));
    cl_int status = device_run(executable->context, executable->device, work);
    printing_end(executable, buffer, status == CL_SUCCESS);
    return status;
}

void printing_free_buffers(struct executable *executable)
{
    for (struct print_buffer *buffer = executable->spare_print_buffers, *next; buffer; buffer = next) {
        next = buffer->next;
        device_free(executable->device, MEMORY_HOST, buffer_size(executable), buffer->address);
        free(buffer);
    }
}
