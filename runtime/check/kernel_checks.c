/* The host's half of the checks in kernels. */
#include "runtime/check/kernel_checks.h"

#include "compiler/abi/check_abi.h"
#include "runtime/check/findings.h"

#include <inttypes.h>
#include <string.h>

enum { SHADOW_ALIGNMENT = 128 };

static struct check_slots *slots_of(const struct launch_op *launch)
{
    char *end = (char *)launch->block + launch->kernel->block_size;
    return (struct check_slots *)(end - CHECK_SLOTS_SIZE(launch->kernel->argument_count));
}

/* ---- Arguments ---- */

/* Returns the bounds of one argument. `slot` is its address, or its offset if it is a local argument. */
static struct check_argument describe_argument(cl_kernel kernel, cl_device_id device, uint32_t index,
                                               uint64_t slot)
{
    const struct kernel_argument *argument = &kernel->arguments[index];
    if (argument->memory) {
        uint64_t size = argument->memory->size;
        return (struct check_argument){.size = size,
                                       .writable_size = memory_is_read_only(argument->memory) ? 0 : size};
    }
    if (!argument->is_address)
        return (struct check_argument){0, argument->local_size, argument->local_size, slot};

    struct allocation found = {.address = slot - CHECK_UNKNOWN_OFFSET, .size = CHECK_UNKNOWN_SIZE};
    allocations_find_address(kernel->context, device, slot, &found);
    return (struct check_argument){
        .offset = slot - found.address, .size = found.size, .writable_size = found.size};
}

void kernel_checks_describe(struct launch_op *launch, cl_device_id device, cl_kernel kernel)
{
    struct check_slots *slots = slots_of(launch);
    for (uint32_t index = 0; index < launch->kernel->argument_count; index++) {
        const struct argument_description *argument = &launch->kernel->arguments[index];
        uint64_t slot = 0;
        if (argument->kind != ARGUMENT_GLOBAL && argument->kind != ARGUMENT_CONSTANT &&
            argument->kind != ARGUMENT_LOCAL)
            continue;
        memcpy(&slot, (char *)launch->block + argument->offset, sizeof slot);
        slots->arguments[index] = describe_argument(kernel, device, index, slot);
    }

    const struct compiler_target *target = &device_capabilities(device)->target;
    if (!compiler_checks_groups(target) || !launch->kernel->observes_groups)
        return;
    slots->shadow_offset = round_up(launch->dynamic_local_size, SHADOW_ALIGNMENT);
    uint64_t entries = target->max_group_size + slots->shadow_offset + launch->kernel->static_local_size;
    launch->dynamic_local_size = slots->shadow_offset + (entries * CHECK_SHADOW_ENTRY_SIZE);
}

void kernel_checks_set_report(const struct launch_op *launch, uint64_t address)
{
    slots_of(launch)->report = address;
}

/* ---- Findings ---- */

static const char *verb_of(const struct check_record *record)
{
    if (record->access & CHECK_IS_ATOMIC)
        return "atomic access";
    return record->access & CHECK_WRITES ? "write" : "read";
}

static const char *explain_outside(struct bytes *message, const struct check_record *record)
{
    bytes_print(message, "%s of %" PRIu64 " byte%s at offset %" PRId64 " of ", verb_of(record),
                record->detail, record->detail == 1 ? "" : "s", (int64_t)record->offset);
    bytes_print(message, *record->name ? "'%s'" : "a pointer", record->name);
    if (!record->size) {
        bytes_print(message, ", which is NULL");
        return "null-pointer";
    }
    if (record->offset < record->size && record->detail <= record->size - record->offset) {
        bytes_print(message, ", which is CL_MEM_READ_ONLY");
        return "read-only";
    }
    bytes_print(message, ", which has %" PRIu64 " bytes", record->size);
    return "out-of-bounds";
}

/* The shadow memory keeps only the last of several earlier readers, which may be the writer itself, so the
 * message names no work-item. */
static const char *explain_race(struct bytes *message, const struct check_record *record)
{
    uint64_t line = STAMP_GET(record->detail, STAMP_LINE, STAMP_IS_ATOMIC);
    bytes_print(message, "%s at offset %" PRIu64 " of '%s' races with another work-item's %s",
                verb_of(record), record->offset, record->name,
                record->fault == CHECK_RACE_WITH_READ ? "read" : "write");
    if (line)
        bytes_print(message, " on line %" PRIu64, line);
    bytes_print(message, "; no barrier lies between them");
    return "data-race";
}

/* Writes the message for a record, and returns the kind of the finding. */
static const char *explain(struct bytes *message, const struct check_record *record)
{
    switch (record->fault) {
    case CHECK_OUTSIDE: return explain_outside(message, record);
    case CHECK_UNINITIALIZED:
        bytes_print(message, "%s at offset %" PRIu64 " of '%s', which no work-item of the group has written",
                    verb_of(record), record->offset, record->name);
        return "uninitialized";
    case CHECK_DIVERGENCE:
        bytes_print(message,
                    "only part of the group reaches this barrier; the work-item with linear local id %" PRIu64
                    " does not",
                    record->detail);
        return "barrier-divergence";
    case CHECK_ZERO_DIVISOR: bytes_print(message, "integer division by zero"); return "division-by-zero";
    default:                 return explain_race(message, record);
    }
}

static void add_finding(const char *kernel, struct check_record *record, uint64_t count)
{
    /* An unchecked access may have overwritten the record, so its strings are terminated here. */
    record->name[sizeof record->name - 1] = record->text[sizeof record->text - 1] = 0;
    size_t file_length = strnlen(record->text, CHECK_FILE_SIZE);
    const char *source = record->text + file_length + 1;

    struct bytes message = {0};
    struct finding finding = {.kind = explain(&message, record),
                              .kernel = kernel,
                              .file = file_length ? record->text : NULL,
                              .source_text = *source ? source : NULL,
                              .line = record->line,
                              .argument = *record->name ? record->name : NULL,
                              .has_range = record->fault < CHECK_DIVERGENCE,
                              .offset = (int64_t)record->offset,
                              .size = record->size,
                              .count = MAX(count, 1)};
    finding.message = bytes_text(&message);
    memcpy(finding.work_item, record->work_item, sizeof finding.work_item);
    findings_add(&finding);
    bytes_free(&message);
}

/* Once a group's work-items have passed different numbers of barriers, the shadow memory is meaningless, so
 * later records that rely on it are dropped. */
void kernel_checks_empty_report(const char *kernel, struct check_report *report)
{
    bool has_diverged = false;
    for (size_t index = 0; index < MIN(report->record_count, CHECK_RECORDS); index++) {
        struct check_record *record = &report->records[index];
        if (!has_diverged || record->fault == CHECK_OUTSIDE || record->fault == CHECK_ZERO_DIVISOR)
            add_finding(kernel, record, report->counters[record->counter % CHECK_COUNTERS]);
        has_diverged |= record->fault == CHECK_DIVERGENCE;
    }
    if (report->record_count)
        memset(report, 0, sizeof *report);
}
