/* Builds Clang's command line from a target and the build options, and runs Clang. */
#include "compiler/frontend/frontend.h"

#include "base/log.h"
#include "base/settings.h"
#include "base/thread.h"
#include "compiler/frontend/clang.h"
#include "compiler/ir/ir.h"
#include "compiler/ir/portable.h"
#include "compiler/module/cache.h"

#include <string.h>

#define HEADER_FOLDER "/<weft>/"

/* Defines `name` as the text of a file, followed by a NUL. */
#define EMBED(name, path)                                                                   \
    __asm__(".pushsection .rodata\n" #name ": .incbin \"" path "\"\n.byte 0\n.popsection"); \
    extern const char(name)[] __attribute__((visibility("hidden")))

EMBED(base_header, CLANG_BASE_HEADER);
EMBED(prelude_header, PRELUDE_HEADER);
EMBED(matrix_header, MATRIX_HEADER);

struct command_line {
    struct arena *arena;
    ARRAY(const char *) arguments;
};

static const char *const fixed_arguments[] = {
    "-triple",
    PORTABLE_TRIPLE,
    "-x",
    "cl",
    /* No pass runs. The level only makes Clang emit lifetime markers and the bodies of inline functions. */
    "-O2",
    "-fdeclare-opencl-builtins",
    "-fgnu-keywords",
    "-cl-kernel-arg-info",
    "-nostdsysteminc",
    "-nobuiltininc",
    "-include",
    (HEADER_FOLDER "prelude.h"),
    /* The next three options keep LLVM from deleting code around common undefined behaviour. The first is for
     * passing an uninitialised variable to a function. */
    "-no-enable-noundef-analysis",
    /* This one is for a C++ function that lacks its `return`. */
    "-fno-strict-return",
    /* This one is for casting a number that is out of range; see pass_freeze_conversions. */
    "-fno-strict-float-cast-overflow",
    /* No device has a wider floating-point type than double. */
    "-mlong-double-64",
    "-fc++-static-destructors=none",
    "-disable-pragma-debug-crash",
    "-ferror-limit",
    "50",
    "-fdebug-compilation-dir=.",
    /* Many existing kernels were written for compilers that accept these mistakes. */
    "-Wno-error=incompatible-pointer-types",
    "-Wno-error=int-conversion",
    "-Wno-error=implicit-int",
};

static void add(struct command_line *line, const char *argument)
{
    ARRAY_PUSH(line->arena, line->arguments, argument);
}

/* The first version of OpenCL C in which the macro of an extension or a feature is defined, by the start of
 * its name. The first match applies, and a name with no match is defined in every version. Before 2.0, only
 * the features that belong to an extension have macros. */
static const struct {
    const char *prefix;
    uint32_t version;
} first_versions[] = {
    {"cl_ext_float_atomics", 200},
    {"cl_khr_depth_images", 120},
    {"cl_khr_work_group_uniform_arithmetic", 200},
    {"__opencl_c_integer_dot_product_", 100},
    {"__opencl_c_kernel_clock_", 100},
    {"__opencl_c_", 200},
};

static void add_capability(struct command_line *line, const char *name, uint32_t version)
{
    size_t i = 0;
    while (i < COUNT_OF(first_versions) &&
           strncmp(name, first_versions[i].prefix, strlen(first_versions[i].prefix)) != 0)
        i++;
    if (i == COUNT_OF(first_versions) || version >= first_versions[i].version)
        add(line, arena_print(line->arena, "-D%s", name));
}

/* Enables the extensions and features in one argument, because Clang is slow to parse many. */
static void add_extension_list(struct command_line *line, const struct compiler_target *target)
{
    static const char start[] =
        "-cl-ext=-all,+__cl_clang_variadic_functions,+cl_clang_storage_class_specifiers";
    const struct capability *const lists[] = {target->extensions, target->features};
    size_t size = sizeof start;
    for (size_t i = 0; i < COUNT_OF(lists); i++)
        for (const struct capability *each = lists[i]; each->name; each++)
            size += strlen(",+") + strlen(each->name);

    char *argument = ARENA_NEW(line->arena, char, size), *end = stpcpy(argument, start);
    for (size_t i = 0; i < COUNT_OF(lists); i++)
        for (const struct capability *each = lists[i]; each->name; each++)
            end = stpcpy(stpcpy(end, ",+"), each->name);
    add(line, argument);
}

static void add_capabilities(struct command_line *line, const struct compiler_target *target,
                             uint32_t version)
{
    add_extension_list(line, target);
    for (const struct capability *extension = target->extensions; extension->name; extension++)
        add_capability(line, extension->name, version);
    for (const struct capability *feature = target->features; feature->name; feature++)
        add_capability(line, feature->name, version);
    add(line, arena_print(line->arena, "-D__OPENCL_VERSION__=%d", COMPILER_OPENCL_VERSION));
    if (target->isa->version_macro)
        add(line, arena_print(line->arena, "-D%s=%u", target->isa->version_macro, version));
    for (const char *const *argument = target->isa->clang_arguments; *argument; argument++)
        add(line, *argument);
    /* Device-side enqueue needs blocks, which Clang does not enable by itself in C++ for OpenCL 1.0. */
    if (target->enqueue_functions && version == 200)
        add(line, "-fblocks");
    if (compiler_target_has(target, "__opencl_c_images"))
        add(line, "-D__IMAGE_SUPPORT__=1");
    if (target->has_fma)
        add(line, "-DFP_FAST_FMAF");
    if (target->has_fma && compiler_target_has(target, "cl_khr_fp64"))
        add(line, "-DFP_FAST_FMA");
}

static void add_options(struct command_line *line, const struct options *options)
{
    add(line, arena_print(line->arena, "-cl-std=%s", options->language->clang_name));
    if (options->language->version > 300) {
        add(line, "-U__OPENCL_C_VERSION__");
        add(line, arena_print(line->arena, "-D__OPENCL_C_VERSION__=%u", options->language->version));
    }
    /* Type-based alias analysis is off by default, because kernels cast between pointer types freely. Little
     * is lost, since a launch finds out which arguments do not overlap. */
    if (!options->strict_aliasing)
        add(line, "-relaxed-aliasing");
    bool is_uniform = options->uniform_groups || options->language->version < 200;
    add(line, is_uniform ? "-foffload-uniform-block" : "-fno-offload-uniform-block");
    bool has_checks = compiler_check_level() != CHECK_NOTHING;
    if (options_quote_source())
        add(line, "-gembed-source");
    if (!has_checks && !*settings()->dump_folder)
        add(line, "-discard-value-names");
    if (options_want_lines(options)) {
        add(line, options->module.debug ? "-debug-info-kind=limited" : "-debug-info-kind=line-tables-only");
        add(line, "-dwarf-version=5");
    }
    const struct bytes *own = &options->for_clang;
    for (size_t at = 0; at < own->size; at += strlen(own->data + at) + 1)
        add(line, own->data + at);
}

/* Returns the file name for messages and debug information. A debugger needs a real file, so with -g this is
 * the path of a copy in the cache, unless -s names one. */
static const char *source_name(struct arena *arena, struct span source, const struct options *options)
{
    if (options->source_name.size)
        return options->source_name.data;
    struct bytes path = {0};
    bool kept = options->module.debug && cache_keep_source(source, &path);
    const char *name = arena_print(arena, "%s", kept ? path.data : "<source>");
    bytes_free(&path);
    return name;
}

/* Gives plain `inline` functions a definition that can be called. By C99's rules they have none, but kernels
 * are written as if they had. */
static void keep_inline_bodies(LLVMModuleRef ir)
{
    FOR_EACH_FUNCTION (function, ir)
        if (LLVMGetLinkage(function) == LLVMAvailableExternallyLinkage)
            LLVMSetLinkage(function, LLVMWeakODRLinkage);
}

/* In OpenCL C 2.0, ordinary pointers and atomic functions rely on features that later versions made optional.
 * Its pipes and device-side enqueue are not required here, because only a program that uses them fails. */
static bool can_run_language(const struct compiler_target *target, const struct language *language,
                             struct bytes *log)
{
    static const char *const required[] = {"__opencl_c_generic_address_space",
                                           "__opencl_c_atomic_order_seq_cst",
                                           "__opencl_c_atomic_scope_all_devices"};
    for (size_t i = 0; language->version == 200 && i < COUNT_OF(required); i++) {
        if (!compiler_target_has(target, required[i])) {
            bytes_print(log, "error: -cl-std=%s needs %s, which this device lacks\n", language->name,
                        required[i]);
            return false;
        }
    }
    return true;
}

LLVMModuleRef frontend_compile(struct compile_thread *thread, const struct compiler_target *target,
                               const struct compiler_input *input, const struct options *options,
                               struct includes *includes)
{
    if (!can_run_language(target, options->language, thread->log))
        return NULL;
    includes->arena = &thread->arena;
    includes_embed(includes, HEADER_FOLDER "opencl-c-base.h",
                   (struct span){base_header, strlen(base_header)});
    includes_embed(includes, HEADER_FOLDER "prelude.h",
                   (struct span){prelude_header, strlen(prelude_header)});
    if (compiler_target_has(target, "cl_weft_cooperative_matrix"))
        includes_embed(includes, "weft_cooperative_matrix.h",
                       (struct span){matrix_header, strlen(matrix_header)});
    for (const struct compiler_header *header = input->headers; header < input->headers + input->header_count;
         header++)
        includes_embed(includes, header->name, (struct span){header->text, header->size});

    struct command_line line = {.arena = &thread->arena};
    for (size_t i = 0; i < COUNT_OF(fixed_arguments); i++)
        add(&line, fixed_arguments[i]);
    add_capabilities(&line, target, options->language->version);
    /* The application's embedded headers appear to be in the working folder, and must be found before those
     * in the folders of the -I options. */
    if (input->header_count)
        add(&line, "-I.");
    add_options(&line, options);
    add(&line, "-I.");

    struct span source = {input->text, input->size};
    struct clang_input clang = {line.arguments.items,
                                line.arguments.count,
                                source_name(&thread->arena, source, options),
                                source,
                                includes,
                                COMPILE_THREAD_STACK_SIZE,
                                target->isa->accepts_clang_builtin};
    uint64_t start = clock_now();
    LLVMModuleRef ir = clang_compile(&clang, thread->context, thread->log);
    log_print(LOG_DEBUG, "ran the front end in %.1f ms", (double)(clock_now() - start) / 1e6);
    if (ir)
        keep_inline_bodies(ir);
    return ir;
}
