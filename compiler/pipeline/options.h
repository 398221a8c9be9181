/* Build options: from the application's text to what each stage needs. */
#pragma once

#include "compiler/compiler.h"

enum option_use { OPTIONS_FOR_COMPILING = 1, OPTIONS_FOR_LINKING = 2 };

struct language {
    const char *name;       /* after -cl-std= */
    const char *clang_name; /* the nearest that Clang knows */
    uint32_t version;       /* of OpenCL C, as in __OPENCL_C_VERSION__ */
};

struct options {
    struct module_options module;
    const struct language *language;
    bool uniform_groups;
    bool strict_aliasing;
    bool line_tables;
    bool hides_warnings;
    bool create_library;
    bool enable_link_options;
    struct bytes source_name; /* The file that -s names, or empty. */
    struct bytes for_clang;   /* arguments, each with its NUL */
};

/* The caller calls options_free whatever the result. */
enum compiler_status options_parse(const char *text, enum option_use use, struct options *options,
                                   struct bytes *log);
void options_free(struct options *options);

/* Whether the source is embedded in the debug information, for `weft check` and `weft explain` to quote. */
static inline bool options_quote_source(void)
{
    return settings()->check_level != CHECK_NOTHING || settings()->explain;
}

/* Whether the portable IR records the source line of each instruction. */
static inline bool options_want_lines(const struct options *options)
{
    return options->module.debug || options->line_tables || options_quote_source();
}
