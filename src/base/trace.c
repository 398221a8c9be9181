/* Writes the timeline. The format lets the list of events stay open, so that processes can append to it. */
#include "base/trace.h"

#include "base/append_log.h"
#include "base/json.h"
#include "base/os.h"
#include "base/settings.h"
#include "base/thread.h"

#include <inttypes.h>
#include <unistd.h>

static const char *timeline_path(void)
{
    return settings()->trace_path;
}

static struct append_log timeline = {.setting = "WEFT_TRACE", .path = timeline_path, .preamble = "[\n"};

bool trace_is_on(void)
{
    return append_log_is_on(&timeline);
}

/* No floating-point format is used, since the host's locale could change its decimal point. */
static void print_microseconds(struct bytes *record, const char *name, uint64_t nanoseconds)
{
    bytes_print(record, ",\"%s\":%" PRIu64 ".%03" PRIu64, name, nanoseconds / 1000, nanoseconds % 1000);
}

void trace_add(const struct trace_span *span)
{
    struct bytes record = {0};

    if (!trace_is_on())
        return;
    bytes_print(&record, "{\"ph\":\"X\",\"pid\":%d,\"tid\":%" PRIu32, getpid(),
                span->track ? span->track : os_thread_id());
    json_print_member(&record, "cat", span->category);
    json_print_member(&record, "name", span->name);
    print_microseconds(&record, "ts", span->started);
    print_microseconds(&record, "dur", span->ended > span->started ? span->ended - span->started : 0);
    bytes_print(&record, ",\"args\":{\"bytes\":%" PRIu64, span->size);
    json_print_member(&record, "device", span->device);
    json_print_member(&record, "detail", span->detail);
    if (span->variant && *span->variant)
        json_print_member(&record, "variant", span->variant);
    bytes_print(&record, "}},\n");
    append_log_append(&timeline, &record);
}

void trace_build(const char *name, const char *detail, uint64_t started)
{
    if (trace_is_on())
        trace_add(&(struct trace_span){"build", name, NULL, detail, started, clock_now(), 0, 0, NULL});
}
