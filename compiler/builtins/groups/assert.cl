/* cl_intel_devicelib_assert: records the first failed assertion of a launch for the host. */
#include "compiler/builtins/groups/launch.h"
#include "compiler/abi/assertion.h"
#include "compiler/abi/printf_record.h"

static void copy_text(global char *to, const char *text)
{
    for (uint i = 0; i < ASSERTION_TEXT_SIZE; i++)
        if (!(to[i] = text ? text[i] : 0))
            return;
}

/* write_report calls no primitive, so it need not be inlined, and all assertions share one copy. */
static __attribute__((noinline, cold)) void write_report(global struct printf_header *buffer,
                                                         const char *expression, const char *file, int line,
                                                         const char *function, ulong3 global_id, ulong3 local_id)
{
    global struct assertion_report *report =
        (global struct assertion_report *)((global char *)(buffer + 1) + buffer->capacity);
    if (__atomic_exchange_n(&report->has_failed, 1, __ATOMIC_RELAXED))
        return;
    report->line = line;
    for (uint i = 0; i < 3; i++) {
        report->global_id[i] = global_id[i];
        report->local_id[i] = local_id[i];
    }
    copy_text(report->expression, expression);
    copy_text(report->file, file);
    copy_text(report->function, function);
}

void __devicelib_assert_fail(const char *expression, const char *file, int line, const char *function,
                             ulong global_x, ulong global_y, ulong global_z, ulong local_x, ulong local_y,
                             ulong local_z)
{
    write_report((global struct printf_header *)HEADER_U64(printf_buffer), expression, file, line, function,
                 (ulong3)(global_x, global_y, global_z), (ulong3)(local_x, local_y, local_z));
}
