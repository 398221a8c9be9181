/* Lends printf buffers and reports from the spares of an executable, and reads them afterwards. */
#include "runtime/loans.h"

#include "base/printf_buffer.h"
#include "compiler/check_abi.h"
#include "runtime/checking.h"
#include "runtime/findings.h"
#include "runtime/report.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct loan {
    struct loan *next;
    uint64_t address, size;
};

/* The first `zeroed_size` bytes of new memory are zeroed. */
static cl_int take(struct executable *executable, struct loan **spares, uint64_t size, size_t zeroed_size,
                   struct loan **loan)
{
    pthread_mutex_lock(&executable->spare_lock);
    *loan = *spares;
    if (*loan)
        *spares = (*loan)->next;
    pthread_mutex_unlock(&executable->spare_lock);
    if (*loan)
        return CL_SUCCESS;

    uint64_t address = 0;
    TRY(device_allocate(executable->context, executable->device, MEMORY_HOST, size, &address));
    *loan = malloc(sizeof **loan);
    if (!*loan) {
        device_free(executable->device, MEMORY_HOST, size, address);
        return refuse_no_memory(executable->context);
    }
    **loan = (struct loan){.address = address, .size = size};
    memset(host_pointer_at(address), 0, zeroed_size);
    return CL_SUCCESS;
}

static void give_back(struct executable *executable, struct loan **spares, struct loan *loan)
{
    pthread_mutex_lock(&executable->spare_lock);
    loan->next = *spares;
    *spares = loan;
    pthread_mutex_unlock(&executable->spare_lock);
}

static cl_int lend_print_buffer(struct loans *loans, struct launch_header *header)
{
    struct executable *executable = loans->executable;
    /* Plain memory costs nothing until it is touched. A GPU's buffer is pinned. */
    size_t size =
        (size_t)PRINTF_STATED_SIZE * (device_capabilities(executable->device)->uses_host_memory ? 64 : 4);

    TRY(take(executable, &executable->spare_print_buffers, size, 0, &loans->print_buffer));
    header->printf_buffer = loans->print_buffer->address;
    printf_buffer_start(host_pointer_at(header->printf_buffer), size);
    return CL_SUCCESS;
}

static cl_int lend_report(struct loans *loans, const struct work_launch *launch)
{
    size_t size = sizeof(struct check_report);
    TRY(take(loans->executable, &loans->executable->spare_reports, size, size, &loans->report));
    checking_set_report(launch, loans->report->address);
    return CL_SUCCESS;
}

bool loans_are_needed(const struct kernel_description *kernel)
{
    return kernel->uses_printf || findings_are_on();
}

cl_int loans_begin(struct loans *loans, const struct work_launch *launch)
{
    if (launch->kernel->uses_printf)
        TRY(lend_print_buffer(loans, launch->block));
    cl_int status = findings_are_on() ? lend_report(loans, launch) : CL_SUCCESS;
    if (status != CL_SUCCESS)
        loans_end(loans, launch, false);
    return status;
}

static void print(const struct loan *buffer)
{
    struct bytes text = {0};
    printf_buffer_format(host_pointer_at(buffer->address), buffer->size, &text);
    if (text.size) {
        (void)fwrite(text.data, 1, text.size, stdout);
        (void)fflush(stdout);
    }
    bytes_free(&text);
}

void loans_end(const struct loans *loans, const struct work_launch *launch, bool has_run)
{
    struct executable *executable = loans->executable;
    if (loans->print_buffer) {
        if (has_run)
            print(loans->print_buffer);
        give_back(executable, &executable->spare_print_buffers, loans->print_buffer);
    }
    if (loans->report) {
        checking_empty_report(launch->kernel->name, host_pointer_at(loans->report->address));
        give_back(executable, &executable->spare_reports, loans->report);
    }
}

static void free_list(cl_device_id device, struct loan *loan)
{
    for (struct loan *next; loan; loan = next) {
        next = loan->next;
        device_free(device, MEMORY_HOST, loan->size, loan->address);
        free(loan);
    }
}

void loans_free_spares(struct executable *executable)
{
    free_list(executable->device, executable->spare_print_buffers);
    free_list(executable->device, executable->spare_reports);
}
