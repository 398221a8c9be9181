/* The annotated source of each kernel, and the same as JSON. */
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
};

static bool is_access(const cl_remark_weft *remark)
{
    return remark->kind <= CL_REMARK_GATHERED_ACCESS_WEFT;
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

    if (!strcmp(file, SOURCE_NAME))
        return listing->source;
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
}

static void print_gpu_facts(const cl_explanation_weft *code)
{
    printf("  Registers: %u per work-item, with %s spilled and %s of private arrays in memory\n",
           code->registers, text_of_size(code->spilled_size), text_of_size(code->private_size));
    printf("  Occupancy: %u%%, or %u of %u work-items per compute unit, in groups of %u\n",
           100 * code->resident_items / MAX(code->most_resident_items, 1), code->resident_items,
           code->most_resident_items, code->group_size);
}

static void print_kernel(const struct listing *listing, const struct explained_kernel *kernel)
{
    const cl_explanation_weft *code = &kernel->code;
    const cl_remark_weft *end = code->remarks + code->remark_count;

    output_colored(stdout, COLOR_BOLD, "Kernel %s", kernel->name);
    printf(" on %s\n", listing->device);
    if (listing->is_gpu)
        print_gpu_facts(code);
    else
        print_cpu_facts(code);
    printf("  Local variables: %s\n", text_of_size(code->local_size));
    for (const cl_remark_weft *first = code->remarks, *next = first; first < end; first = next) {
        while (next < end && !strcmp(next->file, first->file))
            next++;
        print_file(listing, first, next);
    }
}

void listing_print(const struct listing *listing)
{
    bool is_used[COUNT_OF(kinds)] = {0}, is_first = true;

    for (const struct explained_kernel *kernel = listing->kernels;
         kernel < listing->kernels + listing->kernel_count; kernel++) {
        if (kernel > listing->kernels)
            putchar('\n');
        print_kernel(listing, kernel);
        for (size_t i = 0; i < kernel->code.remark_count; i++)
            is_used[kernel->code.remarks[i].kind] = true;
    }
    for (size_t kind = 0; kind < COUNT_OF(kinds); kind++) {
        if (!is_used[kind])
            continue;
        output_colored(stdout, kinds[kind].color, "%s%-18s", is_first ? "\n" : "", kinds[kind].name);
        print_wrapped(kinds[kind].hint, 18);
        is_first = false;
    }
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

void listing_print_json(const struct listing *listing)
{
    printf("{\"file\":%s,\"device\":%s,\"kernels\":[", text_as_json(listing->path),
           text_as_json(listing->device));
    for (size_t k = 0; k < listing->kernel_count; k++) {
        const cl_explanation_weft *code = &listing->kernels[k].code;
        printf("%s\n{\"name\":%s,\"local_memory\":%" PRIu64, k ? "," : "",
               text_as_json(listing->kernels[k].name), (uint64_t)code->local_size);
        if (listing->is_gpu)
            printf(
                ",\"registers\":%u,\"spilled\":%u,\"private_memory\":%u,\"group_size\":%u,\"occupancy\":%.3f",
                code->registers, code->spilled_size, (unsigned)code->private_size, code->group_size,
                (double)code->resident_items / MAX(code->most_resident_items, 1));
        else
            printf(",\"width\":%u,\"dimension\":%u", code->width, code->lane_dimension);
        printf(",\"remarks\":[");
        for (size_t i = 0; i < code->remark_count; i++) {
            printf("%s", i ? "," : "");
            print_json_remark(listing, &code->remarks[i]);
        }
        printf("]}");
    }
    puts("]}");
}
