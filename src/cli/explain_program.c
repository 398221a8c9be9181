/* `weft explain -- PROGRAM`: runs a program, ranks its kernels by time, and explains the code that they ran.
 * While the program runs, the driver appends a span for each launch to a timeline and saves each variant
 * beside it. Nothing is left for the program's exit, so a crash loses nothing. */
#include "cli/explainer.h"
#include "cli/json_reader.h"
#include "cli/output.h"
#include "cli/program.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>

enum { DEFAULT_TOP = 5, MAX_DEVICES = 64 };

/* The launches of one saved variant on one device, in all processes. */
struct variant {
    const char *saved_name, *device, *kernel, *range;
    uint64_t calls;
    double microseconds;
    double longest; /* The time of the longest launch, whose sizes are in `range`. */
};

struct profile {
    void *tree; /* The variants, for tsearch. */
    ARRAY(struct variant *) variants;
    struct bytes saved_name, device, text; /* The texts of the span that is being read. */
};

/* ---- Reading the timeline ---- */

static int compare_variants(const void *left, const void *right)
{
    const struct variant *first = left, *second = right;
    int by_name = strcmp(first->saved_name, second->saved_name);

    return by_name ? by_name : strcmp(first->device, second->device);
}

static const char *keep_text(struct profile *profile, const char *span, const char *name)
{
    return arena_print(&lasting, "%s", json_text(span, name, &profile->text));
}

/* Returns NULL if the span is not that of a saved variant. */
static struct variant *variant_of(struct profile *profile, const char *span)
{
    struct variant wanted = {.saved_name = json_text(span, "variant", &profile->saved_name),
                             .device = json_text(span, "device", &profile->device)};
    struct variant *const *found = (struct variant **)tfind(&wanted, &profile->tree, compare_variants);
    if (found || !*wanted.saved_name)
        return found ? *found : NULL;

    struct variant *variant = ARENA_NEW(&lasting, struct variant, 1);
    variant->saved_name = keep_text(profile, span, "variant");
    variant->device = keep_text(profile, span, "device");
    variant->kernel = keep_text(profile, span, "name");
    if (!tsearch(variant, &profile->tree, compare_variants))
        output_fail(EXIT_FAULT, "out of memory");
    ARRAY_PUSH(&lasting, profile->variants, variant);
    return variant;
}

static void read_profile(FILE *records, struct profile *profile)
{
    char *span = NULL;
    size_t capacity = 0;

    while (getline(&span, &capacity, records) > 0) {
        struct variant *variant = strstr(span, "}},\n") ? variant_of(profile, span) : NULL;
        if (!variant)
            continue;
        double microseconds = json_number(span, "dur");
        variant->calls++;
        variant->microseconds += microseconds;
        if (!variant->range || microseconds > variant->longest) {
            variant->longest = microseconds;
            variant->range = keep_text(profile, span, "detail");
        }
    }
    free(span);
    (void)fclose(records);
    bytes_free(&profile->saved_name);
    bytes_free(&profile->device);
    bytes_free(&profile->text);
}

/* ---- Ranking ---- */

/* Orders variants by kernel, and returns 0 for those of one kernel. Kernels of different programs may have
 * the same name, so the module's part of the saved name counts too. */
static int compare_kernels(const struct variant *first, const struct variant *second)
{
    int order = strncmp(first->saved_name, second->saved_name, strcspn(first->saved_name, "-"));

    order = order ? order : strcmp(first->kernel, second->kernel);
    return order ? order : strcmp(first->device, second->device);
}

static int compare_by_kernel_then_time(const void *left, const void *right)
{
    const struct variant *first = *(struct variant *const *)left, *second = *(struct variant *const *)right;
    int order = compare_kernels(first, second);

    return order
               ? order
               : (first->microseconds < second->microseconds) - (first->microseconds > second->microseconds);
}

static int compare_by_time(const void *left, const void *right)
{
    const struct explained_kernel *first = left, *second = right;

    return (first->microseconds < second->microseconds) - (first->microseconds > second->microseconds);
}

/* Lists the kernels, the hottest first. Each stands for all its variants, and has the path of the one that
 * took the most time. Returns their number. */
static size_t rank_kernels(struct profile *profile, const char *records_path,
                           struct explained_kernel *kernels)
{
    struct variant **variants = profile->variants.items;
    size_t count = 0;

    qsort((void *)variants, profile->variants.count, sizeof *variants, compare_by_kernel_then_time);
    for (size_t i = 0; i < profile->variants.count; i++) {
        const struct variant *variant = variants[i];
        if (!i || compare_kernels(variants[i - 1], variant))
            kernels[count++] = (struct explained_kernel){
                .name = variant->kernel,
                .device = variant->device,
                .saved_path = arena_print(&lasting, "%s.%s", records_path, variant->saved_name),
                .range = variant->range,
                .variant_microseconds = variant->microseconds};
        kernels[count - 1].calls += variant->calls;
        kernels[count - 1].microseconds += variant->microseconds;
        kernels[count - 1].variant_count++;
    }
    qsort(kernels, count, sizeof *kernels, compare_by_time);
    return count;
}

/* ---- Explaining ---- */

/* Returns NULL if this process has no device of that name. */
static struct explainer *explainer_named(struct driver driver, const char *name)
{
    cl_device_id devices[MAX_DEVICES];
    cl_uint count = 0;

    driver.cl->clGetDeviceIDs(driver.platform, CL_DEVICE_TYPE_ALL, MAX_DEVICES, devices, &count);
    for (cl_uint i = 0; i < MIN(count, MAX_DEVICES); i++)
        if (!strcmp(driver_device_text(driver, devices[i], CL_DEVICE_NAME), name))
            return explainer_create(driver, devices[i]);
    return NULL;
}

/* Explains the hottest of the listing's kernels that the request asks for, and drops the others. */
static void explain_hottest(const struct request *request, struct explained_kernel *kernels,
                            struct listing *listing)
{
    size_t top = request->top ? request->top : DEFAULT_TOP;

    unsetenv("WEFT_TRACE");
    unsetenv("WEFT_EXPLAIN");
    explainer_list_devices(request->device);
    struct driver driver = driver_load();
    const struct explainer *cpu =
        request->emit ? NULL : explainer_create(driver, explainer_find_device(driver, "cpu"));

    for (size_t i = 0; i < listing->launched_count && listing->kernel_count < top; i++) {
        struct explained_kernel kernel = kernels[i];
        if (request->kernel && strcmp(request->kernel, kernel.name) != 0)
            continue;
        const struct explainer *explainer = explainer_named(driver, kernel.device);
        if (explainer && explainer_explain(explainer, cpu, NULL, &kernel))
            kernels[listing->kernel_count++] = kernel;
        else
            output_note("%s on %s cannot be explained: %s", kernel.name, kernel.device,
                        explainer ? explainer->message : "only the program sees that device");
    }
}

int explain_program(const struct request *request)
{
    struct profile profile = {0};

    setenv("WEFT_EXPLAIN", "1", true);
    struct outcome outcome = program_watch(request, "WEFT_TRACE");
    if (outcome.records)
        read_profile(outcome.records, &profile);

    struct explained_kernel *kernels =
        ARENA_NEW(&lasting, struct explained_kernel, profile.variants.count + 1);
    struct listing listing = {
        .path = SOURCE_NAME, .is_program = true, .status = outcome.status, .kernels = kernels};
    if (profile.variants.count) {
        listing.launched_count = rank_kernels(&profile, outcome.path, kernels);
        for (size_t i = 0; i < listing.launched_count; i++)
            listing.microseconds += kernels[i].microseconds;
        explain_hottest(request, kernels, &listing);
    }
    program_remove_records();

    if (!listing.launched_count)
        output_note("%s ran no kernel on Weft", request->operands[0]);
    else if (!listing.kernel_count && request->kernel)
        output_note("%s ran no kernel '%s'; `weft trace` lists those that it runs", request->operands[0],
                    request->kernel);
    listing_print(&listing, request);
    return outcome.status || listing.kernel_count ? outcome.status : EXIT_FAULT;
}
