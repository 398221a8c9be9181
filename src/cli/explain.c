/* `weft explain`: builds a file, and asks the driver about each kernel. */
#include "base/bytes.h"
#include "cli/command.h"
#include "cli/driver.h"
#include "cli/listing.h"
#include "cli/output.h"

#include <errno.h>
#include <libgen.h>
#include <stdlib.h>
#include <string.h>

enum { TYPICAL_WIDTH = 8, MAX_SOURCE_SIZE = 64 << 20 };

/* The file, built for one device. Its objects last until the command exits. */
struct build {
    struct driver driver;
    cl_device_id device;
    cl_program program; /* It is NULL if the build failed. */
    char message[1024]; /* Why the last failed call failed. */
};

/* Reads a file, which may be a pipe, and returns its size. */
static size_t read_source(const char *path, const char **source)
{
    FILE *file = fopen(path, "re");
    struct bytes text = {0};
    char piece[4096];

    for (size_t size; file && text.size <= MAX_SOURCE_SIZE && (size = fread(piece, 1, sizeof piece, file));)
        bytes_append(&text, piece, size);
    if (!file || ferror(file) || text.failed)
        output_fail(EXIT_FAULT, "cannot read %s: %s", path, strerror(errno));
    if (text.size > MAX_SOURCE_SIZE)
        output_fail(EXIT_FAULT, "%s is larger than %s", path, text_of_size(MAX_SOURCE_SIZE));
    (void)fclose(file);

    size_t size = text.size;
    *source = arena_copy(&lasting, bytes_text(&text), size + 1);
    bytes_free(&text);
    return size;
}

static cl_device_id find_device(struct driver driver, const char *kind)
{
    cl_device_type type = !kind                 ? CL_DEVICE_TYPE_DEFAULT
                          : strcmp(kind, "gpu") ? CL_DEVICE_TYPE_CPU
                                                : CL_DEVICE_TYPE_GPU;
    cl_device_id device = NULL;

    if (driver.cl->clGetDeviceIDs(driver.platform, type, 1, &device, NULL) != CL_SUCCESS) {
        const char *reasons = driver_platform_text(driver, CL_PLATFORM_ABSENCES_WEFT);
        output_fail(EXIT_FAULT, "%.*s", (int)strcspn(reasons, "\n"),
                    *reasons ? reasons : "there is no such device");
    }
    return device;
}

/* ---- Building ---- */

/* The file's own folder is searched for headers, as a C compiler's users expect. */
static const char *options_for(const struct request *request)
{
    struct bytes folder = {0};

    for (const char *at = dirname(arena_print(&lasting, "%s", request->operands[0])); *at; at++)
        bytes_print(&folder, *at == '"' ? "\\%c" : "%c", *at);
    const char *options = arena_print(&lasting, "-gline-tables-only -I \"%s/\" %s", bytes_text(&folder),
                                      request->build_options ? request->build_options : "");
    bytes_free(&folder);
    return options;
}

static void keep_message(const char *message, const void *details, size_t size, void *build)
{
    char *kept = ((struct build *)build)->message;
    const char *error = strstr(message, ": CL_"), *reason = error ? strstr(error + 1, ": ") : NULL;

    (void)details, (void)size;
    (void)snprintf(kept, sizeof((struct build *)build)->message, "%s", reason ? reason + 2 : message);
}

static void print_log(const struct build *build, cl_program program, const char *path)
{
    const cl_icd_dispatch *cl = build->driver.cl;
    size_t size = 0;

    cl->clGetProgramBuildInfo(program, build->device, CL_PROGRAM_BUILD_LOG, 0, NULL, &size);
    char *log = ARENA_NEW(&lasting, char, size + 1);
    cl->clGetProgramBuildInfo(program, build->device, CL_PROGRAM_BUILD_LOG, size, log, NULL);
    for (const char *name; (name = strstr(log, SOURCE_NAME ":")); log += name - log + strlen(SOURCE_NAME))
        (void)fprintf(stderr, "%.*s%s", (int)(name - log), log, path);
    (void)fputs(log, stderr);
}

static struct build *build_for(struct driver driver, cl_device_id device, const struct request *request,
                               const char *source, size_t size, bool prints_log)
{
    struct build *build = ARENA_NEW(&lasting, struct build, 1);

    build->driver = driver;
    build->device = device;
    cl_context context = driver.cl->clCreateContext(NULL, 1, &device, keep_message, build, NULL);
    cl_program program = driver.cl->clCreateProgramWithSource(context, 1, &source, &size, NULL);
    if (driver.cl->clBuildProgram(program, 1, &device, options_for(request), NULL, NULL) == CL_SUCCESS)
        build->program = program;
    if (prints_log)
        print_log(build, program, request->operands[0]);
    return build;
}

/* Returns the names of the program's kernels, separated by semicolons. */
static char *kernel_names(const struct build *build)
{
    size_t size = 0;

    build->driver.cl->clGetProgramInfo(build->program, CL_PROGRAM_KERNEL_NAMES, 0, NULL, &size);
    char *names = ARENA_NEW(&lasting, char, size + 1);
    build->driver.cl->clGetProgramInfo(build->program, CL_PROGRAM_KERNEL_NAMES, size, names, NULL);
    return names;
}

/* ---- Explaining ---- */

static int compare_remarks(const void *left, const void *right)
{
    const cl_remark_weft *first = left, *second = right;
    int by_file = strcmp(first->file, second->file);

    if (by_file)
        return by_file;
    if (first->line != second->line)
        return first->line < second->line ? -1 : 1;
    if (first->column != second->column)
        return first->column < second->column ? -1 : 1;
    return (int)(first->is_store * 8 + first->kind) - (int)(second->is_store * 8 + second->kind);
}

/* Drops the remark on a divergent branch that is only the first test of a divergent loop. The remarks must be
 * sorted. Returns how many are left. */
static size_t drop_loop_guards(cl_remark_weft *remarks, size_t count)
{
    size_t kept = 0;

    for (size_t i = 0; i < count; i++) {
        cl_remark_weft as_loop = remarks[i];
        as_loop.kind = CL_REMARK_DIVERGENT_LOOP_WEFT;
        if (remarks[i].kind != CL_REMARK_DIVERGENT_BRANCH_WEFT || i + 1 == count ||
            compare_remarks(&as_loop, &remarks[i + 1]))
            remarks[kept++] = remarks[i];
    }
    return kept;
}

static void keep_explanation(const cl_explanation_weft *explanation, void *destination)
{
    cl_explanation_weft *kept = destination;
    cl_remark_weft *remarks = ARENA_NEW(&lasting, cl_remark_weft, explanation->remark_count + 1);

    for (size_t i = 0; i < explanation->remark_count; i++) {
        remarks[i] = explanation->remarks[i];
        remarks[i].file = arena_print(&lasting, "%s", remarks[i].file);
    }
    qsort(remarks, explanation->remark_count, sizeof *remarks, compare_remarks);
    *kept = *explanation;
    kept->remarks = remarks;
    kept->remark_count = drop_loop_guards(remarks, explanation->remark_count);
    kept->ir = arena_print(&lasting, "%s", explanation->ir);
    kept->assembly = arena_print(&lasting, "%s", explanation->assembly);
}

static bool request_explanation(const struct build *build, const char *name, const size_t *local_size,
                                cl_uint width, cl_explanation_weft *answer)
{
    const cl_icd_dispatch *cl = build->driver.cl;
    __typeof__(clExplainKernelWEFT) *explain =
        cl->clGetExtensionFunctionAddressForPlatform(build->driver.platform, "clExplainKernelWEFT");
    cl_kernel kernel = build->program ? cl->clCreateKernel(build->program, name, NULL) : NULL;

    if (!explain)
        output_fail(EXIT_FAULT, "%s lacks cl_weft_explain", driver_path());
    return kernel &&
           explain(kernel, build->device, local_size, width, keep_explanation, answer) == CL_SUCCESS;
}

/* Work-items differ within a GPU's sub-group as they do within a CPU's vector of that width. */
static void add_sub_group_remarks(const struct build *gpu, const struct build *cpu,
                                  struct explained_kernel *kernel)
{
    cl_uint width =
        driver_device_number(gpu->driver, gpu->device, CL_DEVICE_PREFERRED_WORK_GROUP_SIZE_MULTIPLE);
    cl_explanation_weft vectors;

    if (!request_explanation(cpu, kernel->name, NULL, width, &vectors)) {
        output_note("the lines of %s are not marked, since only the GPU can compile it", kernel->name);
        return;
    }
    cl_remark_weft *remarks = ARENA_NEW(&lasting, cl_remark_weft, vectors.remark_count + 1);
    kernel->code.remarks = remarks;
    for (size_t i = 0; i < vectors.remark_count; i++)
        if (vectors.remarks[i].kind != CL_REMARK_LANE_BY_LANE_WEFT)
            remarks[kernel->code.remark_count++] = vectors.remarks[i];
}

/* Code of width 1 has no remarks, so those of wider code are shown: they tell why the compiler did not
 * vectorise. */
static void add_vector_remarks(const struct build *cpu, struct explained_kernel *kernel)
{
    cl_explanation_weft vectors;

    if (request_explanation(cpu, kernel->name, NULL, TYPICAL_WIDTH, &vectors)) {
        kernel->code.remarks = vectors.remarks;
        kernel->code.remark_count = vectors.remark_count;
    }
}

/* `cpu` is NULL unless it is to supply the remarks. */
static void explain_kernels(const struct request *request, const struct build *build, const struct build *cpu,
                            struct listing *listing)
{
    ARRAY(struct explained_kernel) kernels = {0};
    const char *all_names = kernel_names(build);
    char *names = kernel_names(build);

    listing->has_one_kernel = !strchr(names, ';');
    for (const char *name; (name = strsep(&names, ";")) && *name;) {
        struct explained_kernel kernel = {.name = name};
        if (request->kernel && strcmp(request->kernel, name) != 0)
            continue;
        if (!request_explanation(build, name, request->local_size[0] ? request->local_size : NULL, 0,
                                 &kernel.code))
            output_fail(EXIT_FAULT, "%s", build->message);
        if (cpu)
            add_sub_group_remarks(build, cpu, &kernel);
        else if (kernel.code.width == 1)
            add_vector_remarks(build, &kernel);
        ARRAY_PUSH(&lasting, kernels, kernel);
    }
    if (!*all_names)
        output_fail(EXIT_FAULT, "%s has no kernel", listing->path);
    if (!kernels.count)
        output_fail(EXIT_FAULT, "%s has no kernel '%s', only %s", listing->path, request->kernel, all_names);
    listing->kernels = kernels.items;
    listing->kernel_count = kernels.count;
}

static void print_code(const struct listing *listing, const char *form)
{
    bool is_ir = !strcmp(form, "ir");
    const char *comment = is_ir ? ";" : listing->is_gpu ? "//" : "#";

    for (size_t i = 0; i < listing->kernel_count; i++) {
        const struct explained_kernel *kernel = &listing->kernels[i];
        printf("%s%s Kernel %s on %s\n%s", i ? "\n" : "", comment, kernel->name, listing->device,
               is_ir ? kernel->code.ir : kernel->code.assembly);
    }
}

int command_explain(const struct request *request)
{
    static const char *const overridden[] = {"WEFT_DEVICES", "WEFT_AS_GPU", "WEFT_CHECK", "WEFT_DEBUG"};
    bool wants_ptx = request->emit && !strcmp(request->emit, "ptx");
    struct listing listing = {.path = request->operands[0]};

    if (wants_ptx && request->device && strcmp(request->device, "gpu") != 0)
        output_fail(EXIT_USAGE, "the CPU has no PTX; use --emit asm or --device gpu");
    if (request->emit && request->json)
        output_fail(EXIT_USAGE, "--emit prints code, which has no form in JSON");
    for (size_t i = 0; i < COUNT_OF(overridden); i++)
        unsetenv(overridden[i]);

    size_t size = read_source(listing.path, &listing.source);
    struct driver driver = driver_load();
    cl_device_id device = find_device(driver, wants_ptx ? "gpu" : request->device);
    listing.device = driver_device_text(driver, device, CL_DEVICE_NAME);
    listing.is_gpu = driver_device_number(driver, device, CL_DEVICE_TYPE) & CL_DEVICE_TYPE_GPU;

    const struct build *build = build_for(driver, device, request, listing.source, size, true), *cpu = NULL;
    if (!build->program)
        output_fail(EXIT_FAULT, "%s does not build", listing.path);
    if (listing.is_gpu && !request->emit)
        cpu = build_for(driver, find_device(driver, "cpu"), request, listing.source, size, false);
    explain_kernels(request, build, cpu, &listing);

    if (request->emit)
        print_code(&listing, request->emit);
    else if (request->json)
        listing_print_json(&listing);
    else
        listing_print(&listing);
    return 0;
}
