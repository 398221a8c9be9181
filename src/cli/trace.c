/* `weft trace`: runs a program, turns the driver's open list of spans into a finished timeline, and sums the
 * spans up. */
#include "cli/json_reader.h"
#include "cli/output.h"
#include "cli/program.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum section { SECTION_KERNELS, SECTION_TRANSFERS, SECTION_BUILDS, SECTION_COUNT };

static const struct {
    const char *category, *title, *member;
} sections[] = {
    {"kernel", "Kernel", "kernels"},
    {"transfer", "Transfer", "transfers"},
    {"build", "Build", "builds"},
};

/* The totals of the spans that agree in section, name and device. */
struct row {
    enum section section;
    const char *name, *device;
    uint64_t calls, bytes;
    double microseconds;
};

struct track {
    double process, number;
};

struct summary {
    ARRAY(struct row) rows;
    ARRAY(struct track) tracks;
    double totals[SECTION_COUNT];
    struct bytes category, name, device; /* The texts of the span that is being read. */
};

static struct row *find_row(struct summary *summary, enum section section, const char *name,
                            const char *device)
{
    for (size_t i = 0; i < summary->rows.count; i++) {
        struct row *row = &summary->rows.items[i];
        if (row->section == section && !strcmp(row->name, name) && !strcmp(row->device, device))
            return row;
    }
    ARRAY_PUSH(&lasting, summary->rows,
               (struct row){section, .name = arena_print(&lasting, "%s", name),
                            .device = arena_print(&lasting, "%s", device)});
    return &summary->rows.items[summary->rows.count - 1];
}

static const struct row *count_span(struct summary *summary, const char *span)
{
    const char *category = json_text(span, "cat", &summary->category);
    enum section section = SECTION_KERNELS;

    while (section < SECTION_BUILDS && strcmp(category, sections[section].category) != 0)
        section++;
    struct row *row = find_row(summary, section, json_text(span, "name", &summary->name),
                               json_text(span, "device", &summary->device));
    row->calls++;
    row->bytes += (uint64_t)json_number(span, "bytes");
    row->microseconds += json_number(span, "dur");
    summary->totals[section] += json_number(span, "dur");
    return row;
}

static void name_new_track(struct summary *summary, const char *span, const struct row *row, FILE *timeline)
{
    struct track track = {json_number(span, "pid"), json_number(span, "tid")};

    for (size_t i = summary->tracks.count; i-- > 0;)
        if (!memcmp(&summary->tracks.items[i], &track, sizeof track))
            return;
    ARRAY_PUSH(&lasting, summary->tracks, track);
    (void)fprintf(
        timeline,
        ",\n{\"ph\":\"M\",\"pid\":%.0f,\"tid\":%.0f,\"name\":\"thread_name\",\"args\":{\"name\":%s}}",
        track.process, track.number, text_as_json(*row->device ? row->device : "compiler"));
}

/* Copies the driver's spans to the timeline and counts them. A span that a full disk cut short is left
 * out. */
static void copy_spans(FILE *records, FILE *timeline, struct summary *summary)
{
    static const char ending[] = "}},\n";
    char *span = NULL;
    size_t capacity = 0;

    for (ssize_t length; (length = getline(&span, &capacity, records)) > 0;) {
        if ((size_t)length < sizeof ending || strcmp(span + length - strlen(ending), ending) != 0)
            continue;
        (void)fprintf(timeline, "%s\n%.*s", summary->rows.count ? "," : "", (int)length - 2, span);
        name_new_track(summary, span, count_span(summary, span), timeline);
    }
    free(span);
    (void)fclose(records);
}

static bool write_timeline(const char *path, FILE *records, struct summary *summary)
{
    FILE *timeline = fopen(path, "we");

    if (!timeline)
        return false;
    (void)fputs("{\"displayTimeUnit\":\"ns\",\"traceEvents\":[", timeline);
    if (records)
        copy_spans(records, timeline, summary);
    (void)fputs("\n]}\n", timeline);
    bool failed = ferror(timeline);
    return !fclose(timeline) && !failed;
}

/* Ends the command if the timeline cannot be written. It is called before the program runs, and leaves an
 * earlier timeline as it is. */
static void check_writable(const char *path)
{
    bool existed = !access(path, F_OK);
    FILE *file = fopen(path, "ae");

    if (!file)
        output_fail(EXIT_FAULT, "cannot write %s: %s", path, strerror(errno));
    (void)fclose(file);
    if (!existed)
        unlink(path);
}

/* ---- The table ---- */

static int compare_rows(const void *left, const void *right)
{
    const struct row *first = left, *second = right;

    if (first->section != second->section)
        return first->section < second->section ? -1 : 1;
    return (first->microseconds < second->microseconds) - (first->microseconds > second->microseconds);
}

static double share_of(const struct summary *summary, const struct row *row)
{
    return row->microseconds > 0 ? row->microseconds / summary->totals[row->section] : 0;
}

static bool has_several_devices(const struct summary *summary)
{
    const struct row *rows = summary->rows.items;

    for (size_t i = 0; i < summary->rows.count && rows[i].section != SECTION_BUILDS; i++)
        if (strcmp(rows[i].device, rows[0].device) != 0)
            return true;
    return false;
}

/* Names come last, since nothing lines up after text of unknown width. */
static void print_table(const struct summary *summary)
{
    const struct row *rows = summary->rows.items;
    bool shows_devices = has_several_devices(summary);

    for (const struct row *row = rows; row < rows + summary->rows.count; row++) {
        if (row == rows || row->section != row[-1].section)
            output_colored(stderr, COLOR_BOLD, "\n%9s %10s %10s %7s  %s\n", "Calls", "Time", "Each", "Share",
                           sections[row->section].title);
        (void)fprintf(stderr, "%9" PRIu64 " %10s %10s %6.1f%%  %s", row->calls,
                      text_of_time(row->microseconds), text_of_time(row->microseconds / (double)row->calls),
                      100 * share_of(summary, row), row->name);
        if (shows_devices && *row->device)
            (void)fprintf(stderr, " on %s", row->device);
        if (row->bytes && row->microseconds > 0)
            (void)fprintf(stderr, ": %s at %.1f GB/s", text_of_size(row->bytes),
                          (double)row->bytes / row->microseconds / 1e3);
        (void)fputc('\n', stderr);
    }
    (void)fputc('\n', stderr);
}

static void print_json(const struct summary *summary, const char *path, int status)
{
    printf("{\"timeline\":%s,\"status\":%d", text_as_json(path), status);
    for (enum section section = 0; section < SECTION_COUNT; section++) {
        const char *separator = "";
        printf(",\n\"%s\":[", sections[section].member);
        for (size_t i = 0; i < summary->rows.count; i++) {
            const struct row *row = &summary->rows.items[i];
            if (row->section != section)
                continue;
            printf("%s\n{\"name\":%s,\"device\":%s,\"calls\":%" PRIu64
                   ",\"microseconds\":%.3f,\"share\":%.4f,\"bytes\":%" PRIu64 "}",
                   separator, text_as_json(row->name), text_as_json(row->device), row->calls,
                   row->microseconds, share_of(summary, row), row->bytes);
            separator = ",";
        }
        putchar(']');
    }
    puts("}");
}

int command_trace(const struct request *request)
{
    const char *path = request->output ? request->output : "weft-trace.json";
    struct summary summary = {0};

    check_writable(path);
    struct outcome outcome = program_watch(request, "WEFT_TRACE");
    program_remove_records();
    if (!write_timeline(path, outcome.records, &summary))
        output_fail(EXIT_FAULT, "cannot write %s: %s", path, strerror(errno));
    if (summary.rows.count)
        qsort(summary.rows.items, summary.rows.count, sizeof(struct row), compare_rows);
    else
        output_note("%s ran nothing on Weft", request->operands[0]);

    if (request->json) {
        print_json(&summary, path, outcome.status);
    } else if (summary.rows.count) {
        print_table(&summary);
        output_note("the timeline is in %s; https://ui.perfetto.dev opens it", path);
    }
    bytes_free(&summary.category);
    bytes_free(&summary.name);
    bytes_free(&summary.device);
    return outcome.status;
}
