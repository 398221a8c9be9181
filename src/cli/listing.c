/* The annotated source of each kernel, the same as JSON, and the kernel's code. */
#include "cli/listing.h"

#include "base/file.h"
#include "cli/output.h"

#include <inttypes.h>
#include <string.h>

enum { TAB_WIDTH = 4, MAX_FILE_SIZE = 64 << 20 };

static const char byte_order_mark[] = "\xef\xbb\xbf";

static const struct {
    const char *name;
    enum color color;
    const char *hint;
} kinds[] = {
    [CL_REMARK_UNIFORM_ACCESS_WEFT] =
        {"uniform", COLOR_GOOD, "Neighbouring work-items use one address, so one access serves them all."},
    [CL_REMARK_CONTIGUOUS_ACCESS_WEFT] =
        {"contiguous", COLOR_GOOD,
         "Neighbouring work-items use neighbouring elements, which is the fastest pattern."},
    [CL_REMARK_STRIDED_ACCESS_WEFT] = {"strided", COLOR_POOR,
                                       "Neighbouring work-items skip elements. Let get_global_id(0) move the "
                                       "last index, or keep each field in an array of its own."},
    [CL_REMARK_GATHERED_ACCESS_WEFT] =
        {"gathered", COLOR_BAD,
         "Each work-item's address is worked out and used alone. Index with get_global_id(0) plus something "
         "that neighbours share. If the index is the id times an argument, swap the dimensions."},
    [CL_REMARK_DIVERGENT_BRANCH_WEFT] = {"divergent branch", COLOR_POOR,
                                         "Where neighbours disagree, both sides run. A guard on the range "
                                         "costs little; otherwise group work-items that take the same side."},
    [CL_REMARK_DIVERGENT_LOOP_WEFT] = {"divergent loop", COLOR_POOR,
                                       "Neighbours wait for the one that takes the most rounds. Give them "
                                       "similar amounts of work, or bounds that they share."},
    [CL_REMARK_LANE_BY_LANE_WEFT] = {"lane by lane", COLOR_BAD,
                                     "This has no vector form, so work-items take turns. Combine values in "
                                     "private or local memory first, and do it less often."},
    [CL_REMARK_UNIFORM_OR_GATHERED_ACCESS_WEFT] = {"uniform or gathered", COLOR_POOR,
                                                   "Each vector is tested. It takes one access if its "
                                                   "work-items use one address, and is gathered otherwise."},
    [CL_REMARK_CONTIGUOUS_OR_GATHERED_ACCESS_WEFT] =
        {"contiguous or gathered", COLOR_POOR,
         "Each vector is tested. It is contiguous unless its index overflows, is clamped or starts a new row "
         "within it, and is gathered then. Long rows make that rare."},
    [CL_REMARK_STRIDED_OR_GATHERED_ACCESS_WEFT] =
        {"strided or gathered", COLOR_POOR,
         "Each vector is tested. It is strided unless its index overflows, is clamped or starts a new row "
         "within it, and is gathered then."},
};

static bool is_access(const cl_remark_weft *remark)
{
    return remark->kind <= CL_REMARK_GATHERED_ACCESS_WEFT ||
           remark->kind >= CL_REMARK_UNIFORM_OR_GATHERED_ACCESS_WEFT;
}

static const char *path_of(const struct listing *listing, const cl_remark_weft *remark)
{
    return strcmp(remark->file, SOURCE_NAME) ? remark->file : listing->path;
}

/* ---- The source ---- */

/* Lines end as Clang ends them: with LF, CRLF or CR. */
static const char *next_line(const char *line)
{
    line += strcspn(line, "\r\n");
    if (line[0] == '\r' && line[1] == '\n')
        return line + 2;
    return line[0] ? line + 1 : line;
}

/* Returns the columns that a byte takes when printed at `column`. Tabs are expanded so that the marks line
 * up, and a UTF-8 continuation byte takes none. */
static unsigned columns_of(char byte, unsigned column)
{
    return byte == '\t' ? TAB_WIDTH - column % TAB_WIDTH : (byte & 0xc0) != 0x80;
}

static void print_line(const char *line, unsigned number)
{
    unsigned column = 0;

    output_colored(stdout, COLOR_FAINT, "%5u |", number);
    for (const char *at = line; *at && *at != '\r' && *at != '\n'; column += columns_of(*at++, column)) {
        if (at == line)
            putchar(' ');
        if ((unsigned char)*at < ' ')
            printf("%*s", (int)columns_of(*at, column), "");
        else
            putchar(*at);
    }
    putchar('\n');
}

/* Prints a remark's mark under its line. The remark's column also counts `skipped` bytes that come before
 * `line`. */
static void print_remark(const char *line, size_t skipped, const cl_remark_weft *remark)
{
    size_t length = strcspn(line, "\r\n");
    enum color color = kinds[remark->kind].color;
    unsigned column = 0;

    for (size_t i = 0; skipped + i + 1 < remark->column && i < length; i++)
        column += columns_of(line[i], column);
    output_colored(stdout, COLOR_FAINT, "      |");
    output_colored(stdout, color, " %*s^ %s", (int)column, "", kinds[remark->kind].name);
    if (is_access(remark))
        output_colored(stdout, color, remark->is_store ? " store" : " load");
    if (remark->stride)
        output_colored(stdout, color, ", %" PRId64 " bytes apart", (int64_t)remark->stride);
    putchar('\n');
}

static const char *text_of_file(const struct listing *listing, const char *file)
{
    struct bytes contents = {0};
    struct stat status;

    if (listing->source && !strcmp(file, SOURCE_NAME))
        return listing->source;
    if (*listing_file_text(file))
        return listing_file_text(file);
    file_read(file, MAX_FILE_SIZE, &contents, &status);
    const char *text = arena_print(&lasting, "%s", bytes_text(&contents));
    bytes_free(&contents);
    return text;
}

/* Whether line `wanted` is in the top-level definition that starts at `line`. A definition ends with a brace
 * in the first column. In a file with several kernels, each kernel shows only the definitions that have its
 * remarks. */
static bool starts_wanted_part(const char *line, unsigned number, unsigned wanted)
{
    for (; number < wanted && *line; line = next_line(line), number++)
        if (*line == '}')
            return false;
    return true;
}

/* Prints one file, with the remarks from `remark` to `end`, which are all on that file. */
static void print_file(const struct listing *listing, const cl_remark_weft *remark, const cl_remark_weft *end)
{
    bool is_whole = listing->has_one_kernel && !strcmp(remark->file, SOURCE_NAME);
    const char *text = text_of_file(listing, remark->file);
    size_t mark_size = strncmp(text, byte_order_mark, strlen(byte_order_mark)) ? 0 : strlen(byte_order_mark);
    const char *line = text + mark_size;
    bool is_shown = is_whole, starts_part = true;

    output_colored(stdout, COLOR_FAINT, "\n  --> %s\n", path_of(listing, remark));
    for (unsigned number = 1; *line; line = next_line(line), number++) {
        bool is_blank = *line == '\r' || *line == '\n';
        if (starts_part && !is_whole)
            is_shown = !is_blank && remark < end && starts_wanted_part(line, number, remark->line);
        if (is_shown)
            print_line(line, number);
        for (; remark < end && remark->line == number; remark++)
            print_remark(line, number == 1 ? mark_size : 0, remark);
        starts_part = *line == '}' || (starts_part && is_blank);
    }
    /* Remarks are left over if #line has renumbered the source, or if the file cannot be read. */
    for (; remark < end; remark++) {
        print_line("", remark->line);
        print_remark("", 0, remark);
    }
}

/* ---- A kernel ---- */

static void print_wrapped(const char *text, int indent)
{
    for (int room = 100 - indent; (int)strlen(text) > room;) {
        const char *space = memrchr(text, ' ', room + 1);
        printf("%.*s\n%*s", (int)(space - text), text, indent, "");
        text = space + 1;
    }
    puts(text);
}

static void print_cpu_facts(const cl_explanation_weft *code)
{
    if (code->width > 1)
        printf("  Vector width: %u work-items, along dimension %u\n", code->width, code->lane_dimension);
    else
        printf("  Vector width: 1; work-items run one after another%s\n",
               code->remark_count ? "; the marks show what vectors would meet" : "");
    if (*code->width_reason)
        printf("  Reason: %s\n", code->width_reason);
}

static double share_of(double part, double whole)
{
    return whole > 0 ? part / whole : 0;
}

static void print_launches(const struct listing *listing, const struct explained_kernel *kernel)
{
    printf("  Time: %s in %s, or %.1f%% of all kernels' time\n", text_of_time(kernel->microseconds),
           text_of_count(kernel->calls, "call"), 100 * share_of(kernel->microseconds, listing->microseconds));
    if (kernel->variant_count > 1)
        printf("  Variant: the most used of %" PRIu64 ", with %.0f%% of that time\n", kernel->variant_count,
               100 * share_of(kernel->variant_microseconds, kernel->microseconds));
    printf("  Longest launch: %s\n", kernel->range);
}

/* Counts the instructions of each kind, for a kernel whose lines are unknown. */
static void print_totals(const cl_explanation_weft *code)
{
    const char *before = "  No source lines; its instructions: ";

    for (size_t kind = 0; kind < COUNT_OF(kinds); kind++) {
        if (!code->remark_totals[kind])
            continue;
        printf("%s", before);
        output_colored(stdout, kinds[kind].color, "%u %s", code->remark_totals[kind], kinds[kind].name);
        before = ", ";
    }
    if (*before == ',')
        putchar('\n');
}

/* A driver need not report registers or occupancy. */
static void print_gpu_facts(const cl_explanation_weft *code)
{
    if (code->registers)
        printf("  Registers: %u per work-item, with %s spilled and %s of private arrays in memory\n",
               code->registers, text_of_size(code->spilled_size), text_of_size(code->private_size));
    else
        printf("  Private arrays in memory: %s per work-item\n", text_of_size(code->private_size));
    if (code->most_resident_items)
        printf("  Occupancy: %u%%, or %u of %u work-items per compute unit, in groups of %u\n",
               100 * code->resident_items / code->most_resident_items, code->resident_items,
               code->most_resident_items, code->group_size);
}

static void print_kernel(const struct listing *listing, const struct explained_kernel *kernel)
{
    const cl_explanation_weft *code = &kernel->code;
    const cl_remark_weft *end = code->remarks + code->remark_count;

    output_colored(stdout, COLOR_BOLD, "Kernel %s", kernel->name);
    printf(" on %s\n", kernel->device);
    if (listing->is_program)
        print_launches(listing, kernel);
    if (kernel->is_gpu)
        print_gpu_facts(code);
    else
        print_cpu_facts(code);
    printf("  Local variables: %s\n", text_of_size(code->local_size));
    if (!code->remark_count)
        print_totals(code);
    for (const cl_remark_weft *first = code->remarks, *next = first; first < end; first = next) {
        while (next < end && next->file == first->file)
            next++;
        print_file(listing, first, next);
    }
}

/* Names come last, since nothing lines up after text of unknown width. */
static void print_ranking(const struct listing *listing)
{
    double rest = listing->microseconds;

    output_colored(stdout, COLOR_BOLD, "\n%9s %10s %7s %6s  %s\n", "Calls", "Time", "Share", "Width",
                   "Kernel");
    for (size_t i = 0; i < listing->kernel_count; i++) {
        const struct explained_kernel *kernel = &listing->kernels[i];
        printf("%9" PRIu64 " %10s %6.1f%% %6s  %s\n", kernel->calls, text_of_time(kernel->microseconds),
               100 * share_of(kernel->microseconds, listing->microseconds),
               kernel->is_gpu ? "-" : arena_print(&lasting, "%u", kernel->code.width), kernel->name);
        rest = MAX(rest - kernel->microseconds, 0);
    }
    if (listing->launched_count > listing->kernel_count)
        output_colored(stdout, COLOR_FAINT, "%9s %10s %6.1f%% %6s  %s; see --top and --kernel\n", "",
                       text_of_time(rest), 100 * share_of(rest, listing->microseconds), "",
                       text_of_count(listing->launched_count - listing->kernel_count, "other kernel"));
    putchar('\n');
}

static bool has_kind(const struct listing *listing, size_t kind)
{
    for (size_t k = 0; k < listing->kernel_count; k++) {
        const cl_explanation_weft *code = &listing->kernels[k].code;
        if (!code->remark_count && code->remark_totals[kind])
            return true;
        for (size_t i = 0; i < code->remark_count; i++)
            if (code->remarks[i].kind == kind)
                return true;
    }
    return false;
}

static void print_legend(const struct listing *listing)
{
    const char *before = "\n";
    int indent = 18;

    for (size_t kind = 0; kind < COUNT_OF(kinds); kind++)
        if (has_kind(listing, kind))
            indent = MAX(indent, (int)strlen(kinds[kind].name) + 2);
    for (size_t kind = 0; kind < COUNT_OF(kinds); kind++) {
        if (!has_kind(listing, kind))
            continue;
        output_colored(stdout, kinds[kind].color, "%s%-*s", before, indent, kinds[kind].name);
        print_wrapped(kinds[kind].hint, indent);
        before = "";
    }
}

static void print_text(const struct listing *listing)
{
    if (listing->is_program && listing->kernel_count)
        print_ranking(listing);
    for (size_t i = 0; i < listing->kernel_count; i++) {
        if (i)
            putchar('\n');
        print_kernel(listing, &listing->kernels[i]);
    }
    print_legend(listing);
}

/* ---- JSON ---- */

static void print_json_remark(const struct listing *listing, const cl_remark_weft *remark)
{
    printf("\n{\"file\":%s,\"line\":%u,\"column\":%u,\"kind\":\"%s\"", text_as_json(path_of(listing, remark)),
           remark->line, remark->column, kinds[remark->kind].name);
    if (is_access(remark))
        printf(",\"access\":\"%s\"", remark->is_store ? "store" : "load");
    if (remark->stride)
        printf(",\"stride\":%" PRId64, (int64_t)remark->stride);
    printf(",\"hint\":%s}", text_as_json(kinds[remark->kind].hint));
}

static void print_json_launches(const struct listing *listing, const struct explained_kernel *kernel)
{
    const char *separator = "";

    printf(",\"device\":%s,\"calls\":%" PRIu64 ",\"microseconds\":%.3f,\"share\":%.4f,\"variants\":%" PRIu64
           ",\"range\":%s,\"sources\":[",
           text_as_json(kernel->device), kernel->calls, kernel->microseconds,
           share_of(kernel->microseconds, listing->microseconds), kernel->variant_count,
           text_as_json(kernel->range));
    for (size_t i = 0; i < kernel->code.remark_count; i++) {
        const char *file = kernel->code.remarks[i].file;
        if (i && file == kernel->code.remarks[i - 1].file)
            continue;
        printf("%s\n{\"file\":%s,\"text\":%s}", separator, text_as_json(file),
               text_as_json(text_of_file(listing, file)));
        separator = ",";
    }
    putchar(']');
}

static void print_json_kernel(const struct listing *listing, const struct explained_kernel *kernel)
{
    const cl_explanation_weft *code = &kernel->code;

    printf("\n{\"name\":%s,\"local_memory\":%" PRIu64, text_as_json(kernel->name),
           (uint64_t)code->local_size);
    if (kernel->is_gpu)
        printf(",\"registers\":%u,\"spilled\":%u,\"private_memory\":%u,\"group_size\":%u,\"occupancy\":%.3f",
               code->registers, code->spilled_size, (unsigned)code->private_size, code->group_size,
               (double)code->resident_items / MAX(code->most_resident_items, 1));
    else
        printf(",\"width\":%u,\"dimension\":%u,\"reason\":%s", code->width, code->lane_dimension,
               text_as_json(code->width_reason));
    if (listing->is_program)
        print_json_launches(listing, kernel);
    for (size_t kind = 0; kind < COUNT_OF(kinds); kind++)
        printf("%s\"%s\":%u", kind ? "," : ",\"totals\":{", kinds[kind].name, code->remark_totals[kind]);
    printf("},\"remarks\":[");
    for (size_t i = 0; i < code->remark_count; i++) {
        printf("%s", i ? "," : "");
        print_json_remark(listing, &code->remarks[i]);
    }
    printf("]}");
}

static void print_json(const struct listing *listing)
{
    if (listing->is_program)
        printf("{\"status\":%d,\"kernels_run\":%zu", listing->status, listing->launched_count);
    else
        printf("{\"file\":%s,\"device\":%s", text_as_json(listing->path),
               text_as_json(listing->kernels->device));
    printf(",\"kernels\":[");
    for (size_t i = 0; i < listing->kernel_count; i++) {
        printf("%s", i ? "," : "");
        print_json_kernel(listing, &listing->kernels[i]);
    }
    puts("]}");
}

/* ---- Code ---- */

static void print_code(const struct listing *listing, const char *form)
{
    bool is_ir = !strcmp(form, "ir");

    for (size_t i = 0; i < listing->kernel_count; i++) {
        const struct explained_kernel *kernel = &listing->kernels[i];
        const char *comment = is_ir ? ";" : kernel->is_gpu ? "//" : "#";
        printf("%s%s Kernel %s on %s\n%s", i ? "\n" : "", comment, kernel->name, kernel->device,
               is_ir ? kernel->code.ir : kernel->code.assembly);
    }
}

void listing_print(const struct listing *listing, const struct request *request)
{
    if (request->emit)
        print_code(listing, request->emit);
    else if (request->json)
        print_json(listing);
    else
        print_text(listing);
}
