/* Takes printf buffers and check reports from an executable's free lists, and reads them after the launch. */
#include "runtime/program/launch_buffers.h"

#include "compiler/abi/assertion.h"
#include "compiler/abi/check_abi.h"
#include "compiler/abi/printf_record.h"
#include "runtime/check/findings.h"
#include "runtime/check/kernel_checks.h"
#include "runtime/core/error.h"
#include "runtime/program/printf_buffer.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct launch_buffer {
    struct launch_buffer *next;
    struct device_memory memory;
    uint64_t size;
};

/* Takes a buffer from the free list, or else allocates one and zeroes its first `zeroed_size` bytes. */
static cl_int take_buffer(struct executable *executable, struct launch_buffer **free_list, uint64_t size,
                          size_t zeroed_size, struct launch_buffer **launch_buffer)
{
    mutex_lock(&executable->free_list_lock);
    *launch_buffer = *free_list;
    if (*launch_buffer)
        *free_list = (*launch_buffer)->next;
    mutex_unlock(&executable->free_list_lock);
    if (*launch_buffer)
        return CL_SUCCESS;

    struct device_memory memory;
    TRY(device_allocate(executable->context, executable->device, MEMORY_HOST, size, &memory));
    *launch_buffer = malloc(sizeof **launch_buffer);
    if (!*launch_buffer) {
        device_free(executable->device, MEMORY_HOST, size, memory);
        return refuse_no_memory(executable->context);
    }
    **launch_buffer = (struct launch_buffer){.memory = memory, .size = size};
    memset(memory.host, 0, zeroed_size);
    return CL_SUCCESS;
}

static void return_buffer(struct executable *executable, struct launch_buffer **free_list,
                          struct launch_buffer *launch_buffer)
{
    mutex_lock(&executable->free_list_lock);
    launch_buffer->next = *free_list;
    *free_list = launch_buffer;
    mutex_unlock(&executable->free_list_lock);
}

/* Returns the size of the part of a print buffer that precedes its assertion report. */
static size_t printf_size(const struct launch_buffer *buffer)
{
    return (buffer->size - sizeof(struct assertion_report)) / PRINTF_ALIGNMENT * PRINTF_ALIGNMENT;
}

static struct assertion_report *assertion_in(const struct launch_buffer *buffer)
{
    return (struct assertion_report *)((char *)buffer->memory.host + printf_size(buffer));
}

static cl_int acquire_print_buffer(struct launch_buffers *launch_buffers, struct launch_header *header)
{
    struct executable *executable = launch_buffers->executable;
    size_t size = device_capabilities(executable->device)->printf_buffer_size;

    TRY(take_buffer(executable, &executable->free_print_buffers, size, 0, &launch_buffers->print_buffer));
    header->printf_buffer = launch_buffers->print_buffer->memory.address;
    printf_buffer_start(launch_buffers->print_buffer->memory.host, printf_size(launch_buffers->print_buffer));
    assertion_in(launch_buffers->print_buffer)->has_failed = false;
    return CL_SUCCESS;
}

static cl_int acquire_report(struct launch_buffers *launch_buffers, const struct launch_op *launch)
{
    size_t size = sizeof(struct check_report);
    TRY(take_buffer(launch_buffers->executable, &launch_buffers->executable->free_reports, size, size,
                    &launch_buffers->report));
    kernel_checks_set_report(launch, launch_buffers->report->memory.address);
    return CL_SUCCESS;
}

bool launch_buffers_are_needed(const struct kernel_description *kernel)
{
    return kernel->uses_printf || findings_are_on();
}

cl_int launch_buffers_acquire(struct launch_buffers *launch_buffers, const struct launch_op *launch)
{
    if (launch->kernel->uses_printf)
        TRY(acquire_print_buffer(launch_buffers, launch->block));
    cl_int status = findings_are_on() ? acquire_report(launch_buffers, launch) : CL_SUCCESS;
    if (status != CL_SUCCESS)
        launch_buffers_release(launch_buffers, launch, false);
    return status;
}

static void print(const struct launch_buffer *buffer)
{
    struct bytes text = {0};
    printf_buffer_format(buffer->memory.host, printf_size(buffer), &text);
    if (text.size) {
        (void)fwrite(text.data, 1, text.size, stdout);
        (void)fflush(stdout);
    }
    bytes_free(&text);
}

/* The message goes to standard error, where C's assert prints, as well as to the context. */
static cl_int report_assertion(cl_context context, const struct assertion_report *report)
{
    if (!report->has_failed)
        return CL_SUCCESS;
    const uint64_t *global = report->global_id, *local = report->local_id;
    char message[sizeof *report + 256];
    (void)snprintf(message, sizeof message,
                   "%.*s:%u: %.*s: global id: [%" PRIu64 ",%" PRIu64 ",%" PRIu64 "], local id: [%" PRIu64
                   ",%" PRIu64 ",%" PRIu64 "] Assertion `%.*s` failed.",
                   ASSERTION_TEXT_SIZE, report->file, report->line, ASSERTION_TEXT_SIZE, report->function,
                   global[0], global[1], global[2], local[0], local[1], local[2], ASSERTION_TEXT_SIZE,
                   report->expression);
    (void)fprintf(stderr, "%s\n", message);
    return refuse(context, CL_OUT_OF_RESOURCES, "%s", message);
}

cl_int launch_buffers_release(const struct launch_buffers *launch_buffers, const struct launch_op *launch,
                              bool has_run)
{
    struct executable *executable = launch_buffers->executable;
    cl_int status = CL_SUCCESS;
    if (launch_buffers->print_buffer) {
        if (has_run) {
            print(launch_buffers->print_buffer);
            status = report_assertion(executable->context, assertion_in(launch_buffers->print_buffer));
        }
        return_buffer(executable, &executable->free_print_buffers, launch_buffers->print_buffer);
    }
    if (launch_buffers->report) {
        kernel_checks_empty_report(launch->kernel->name, launch_buffers->report->memory.host);
        return_buffer(executable, &executable->free_reports, launch_buffers->report);
    }
    return status;
}

static void free_buffers(cl_device_id device, struct launch_buffer *launch_buffer)
{
    for (struct launch_buffer *next; launch_buffer; launch_buffer = next) {
        next = launch_buffer->next;
        device_free(device, MEMORY_HOST, launch_buffer->size, launch_buffer->memory);
        free(launch_buffer);
    }
}

void launch_buffers_destroy_free_lists(struct executable *executable)
{
    free_buffers(executable->device, executable->free_print_buffers);
    free_buffers(executable->device, executable->free_reports);
}
