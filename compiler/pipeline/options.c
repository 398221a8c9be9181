/* Splits and checks build options. Only the options named here ever reach Clang. */
#include "compiler/pipeline/options.h"

#include "base/settings.h"
#include "compiler/pipeline/vendor_options.h"

#include <stdlib.h>
#include <string.h>

enum {
    COMPILE = OPTIONS_FOR_COMPILING,
    LINK = OPTIONS_FOR_LINKING,
    CLANG = 4, /* The option is passed on to Clang. */
    MAX_REGISTERS = 255,
    MAX_VENDOR_OPTION_SIZE = 4096,
};

#define SETS(member) (offsetof(struct options, member) + 1)

/* The options that take no value. */
static const struct flag {
    const char *name;
    unsigned use;
    size_t sets; /* SETS of a bool in struct options, or 0 */
} flags[] = {
    {"-cl-single-precision-constant", COMPILE | CLANG, 0},
    {"-cl-denorms-are-zero", COMPILE | LINK, SETS(module.flush_denormals)},
    {"-cl-fp32-correctly-rounded-divide-sqrt", COMPILE | CLANG, SETS(module.correctly_rounded_divide)},
    {"-cl-opt-disable", COMPILE | LINK, SETS(module.disable_optimization)},
    {"-cl-strict-aliasing", COMPILE, SETS(strict_aliasing)},
    {"-cl-uniform-work-group-size", COMPILE, SETS(uniform_groups)},
    {"-cl-no-subgroup-ifp", COMPILE | LINK, 0},
    {"-cl-mad-enable", COMPILE | LINK | CLANG, 0},
    {"-cl-no-signed-zeros", COMPILE | LINK | CLANG, 0},
    {"-cl-no-signed-zeroes", COMPILE | LINK, 0}, /* as OpenCL 1.2 and 2.0 spell the link option */
    {"-cl-unsafe-math-optimizations", COMPILE | LINK | CLANG, SETS(module.relaxed_math)},
    {"-cl-finite-math-only", COMPILE | LINK | CLANG, 0},
    {"-cl-fast-relaxed-math", COMPILE | LINK | CLANG, SETS(module.relaxed_math)},
    {"-cl-kernel-arg-info", COMPILE | LINK, SETS(module.argument_info)},
    {"-w", COMPILE | LINK | CLANG, SETS(hides_warnings)},
    {"-g", COMPILE | LINK, SETS(module.debug)},
    {"-gline-tables-only", COMPILE | LINK, SETS(line_tables)},
    {"-O0", COMPILE, SETS(module.disable_optimization)},
    {"-O1", COMPILE, 0},
    {"-O2", COMPILE, 0},
    {"-O3", COMPILE, 0},
    {"-create-library", LINK, SETS(create_library)},
    {"-enable-link-options", LINK, SETS(enable_link_options)},
};

/* The values of -cl-std. The first is the default. */
static const struct language languages[] = {
    {"CL1.2", "CL1.2", 120},    {"CL1.0", "CL1.0", 100},       {"CL1.1", "CL1.1", 110},
    {"CL2.0", "CL2.0", 200},    {"CL3.0", "CL3.0", 300},       {"CL3.1", "CL3.0", 310},
    {"CLC++", "CLC++1.0", 200}, {"CLC++1.0", "CLC++1.0", 200}, {"CLC++2021", "CLC++2021", 300},
};

struct parser {
    const char *rest;
    enum option_use use;
    struct bytes word;
    struct bytes ignored; /* Other vendors' options, each after a space. */
    bool wants_cxx;       /* -x clc++ */
    struct options *options;
    struct bytes *log;
    bool failed;
};

static void refuse(struct parser *parser, const char *problem)
{
    if (!parser->failed)
        bytes_print(parser->log, "error: %s: '%.200s'\n", problem, bytes_text(&parser->word));
    parser->failed = true;
}

static bool is_space(char letter)
{
    return letter && strchr(" \t\r\n\v\f", letter);
}

/* Single quotes group only around a whole word or a folder: elsewhere they are apostrophes or C's own. */
static bool opens_quote(char letter, const struct bytes *word)
{
    return letter == '"' || (letter == '\'' && (!word->size || !strcmp(bytes_text(word), "-I")));
}

/* Reads the next word, with its quotes removed. A backslash escapes only a double quote or a space. */
static bool next_word(struct parser *parser)
{
    const char *at = parser->rest;
    while (is_space(*at))
        at++;
    if (!*at)
        return false;

    parser->word.size = 0;
    bytes_append(&parser->word, "", 0);
    char quote = 0;
    for (; *at && (quote || !is_space(*at)); at++) {
        if (*at == '\\' && (at[1] == '"' || (at[1] == ' ' && !quote)))
            bytes_append(&parser->word, ++at, 1);
        else if (*at == quote)
            quote = 0;
        else if (!quote && opens_quote(*at, &parser->word))
            quote = *at;
        else
            bytes_append(&parser->word, at, 1);
    }
    parser->rest = at;
    if (quote)
        refuse(parser, "a quote in the options is not closed");
    return !parser->failed && !parser->word.failed;
}

static void pass_to_clang(struct parser *parser, const char *argument)
{
    bytes_append(&parser->options->for_clang, argument, strlen(argument) + 1);
}

static const char *take_next_word(struct parser *parser)
{
    if (next_word(parser))
        return parser->word.data;
    refuse(parser, "the option lacks its value");
    return "";
}

/* The value of an option that starts with `name`: the rest of the word, after any '=', or the next word. */
static const char *take_value(struct parser *parser, const char *name)
{
    const char *value = parser->word.data + strlen(name);
    return *value ? value + (*value == '=' && strlen(name) > 2) : take_next_word(parser);
}

static uint32_t take_number(struct parser *parser, const char *name)
{
    const char *value = take_value(parser, name);
    char *end = NULL;
    unsigned long number = strtoul(value, &end, 10);
    if (*value < '0' || *value > '9' || *end)
        refuse(parser, "the option needs a whole number");
    return MIN(number, UINT32_MAX);
}

static const struct language *find_language(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(languages); i++)
        if (!strcasecmp(name, languages[i].name))
            return &languages[i];
    return NULL;
}

static void parse_language(struct parser *parser, const char *name)
{
    const struct language *language = find_language(parser->word.data + strlen(name));
    if (language)
        parser->options->language = language;
    else
        refuse(parser, "the language is not CL1.0, CL1.1, CL1.2, CL2.0, CL3.0, CL3.1, CLC++ or CLC++2021");
}

/* Hosts that keep program binaries pass `-x spir` whichever driver made them, so it is ignored. */
static void parse_input_kind(struct parser *parser, const char *name)
{
    const char *kind = take_value(parser, name);
    if (!strcmp(kind, "spir") || !strcmp(kind, "spir64"))
        bytes_print(&parser->ignored, " %s %s", name, kind);
    else if (!strcmp(kind, "cl") || !strcmp(kind, "clc++") || !strcmp(kind, "clcpp"))
        parser->wants_cxx = strcmp(kind, "cl") != 0;
    else
        refuse(parser, "unknown option, unless -x is followed by cl, clc++ or spir");
}

static void parse_source_name(struct parser *parser)
{
    const char *name = take_next_word(parser);
    bytes_free(&parser->options->source_name);
    bytes_append(&parser->options->source_name, name, strlen(name));
}

static void parse_preprocessor_option(struct parser *parser, const char *name)
{
    const char *value = take_value(parser, name);
    pass_to_clang(parser, name);
    pass_to_clang(parser, value);
}

static void parse_warning(struct parser *parser, const char *name)
{
    const char *value = parser->word.data + strlen(name);
    if (!*value || value[strspn(value, "abcdefghijklmnopqrstuvwxyz0123456789+-=#")])
        refuse(parser, "unknown option");
    pass_to_clang(parser, parser->word.data);
}

static void parse_register_count(struct parser *parser, const char *name)
{
    uint32_t count = take_number(parser, name);
    parser->options->module.max_registers = MIN(count, MAX_REGISTERS);
}

static void parse_level(struct parser *parser, const char *name)
{
    parser->options->module.disable_optimization |= !take_number(parser, name);
}

/* The options that take a value, by how they start. */
static const struct prefix {
    const char *name;
    unsigned use;
    void (*parse)(struct parser *parser, const char *name);
} prefixes[] = {
    {"-D", COMPILE, parse_preprocessor_option},
    {"-U", COMPILE, parse_preprocessor_option},
    {"-I", COMPILE, parse_preprocessor_option},
    {"-W", COMPILE | LINK, parse_warning},
    {"-x", COMPILE, parse_input_kind},
    {"-cl-std=", COMPILE, parse_language},
    {"-cl-nv-cstd=", COMPILE, parse_language},
    {"-cl-nv-maxrregcount", COMPILE | LINK, parse_register_count},
    {"-cl-nv-opt-level", COMPILE | LINK, parse_level},
};

static void check_use(struct parser *parser, unsigned use)
{
    if (!(use & parser->use))
        refuse(parser, use & LINK ? "the option is only for linking" : "the option is not for linking");
}

/* Returns false if `name` is not in `flags`. */
static bool parse_flag(struct parser *parser, const char *name)
{
    for (const struct flag *flag = flags; flag < flags + COUNT_OF(flags); flag++) {
        if (strcmp(name, flag->name) != 0)
            continue;
        check_use(parser, flag->use);
        if (flag->use & CLANG)
            pass_to_clang(parser, name);
        if (flag->sets)
            *(bool *)((char *)parser->options + flag->sets - 1) = true;
        return true;
    }
    return false;
}

/* Returns false if the word starts with none of `prefixes`. */
static bool parse_option_with_value(struct parser *parser)
{
    /* Only the whole word counts, because other options start with the same letter. */
    if (!strcmp(parser->word.data, "-s")) {
        parse_source_name(parser);
        return true;
    }
    for (const struct prefix *prefix = prefixes; prefix < prefixes + COUNT_OF(prefixes); prefix++) {
        if (strncmp(parser->word.data, prefix->name, strlen(prefix->name)) != 0)
            continue;
        check_use(parser, prefix->use);
        prefix->parse(parser, prefix->name);
        return true;
    }
    return false;
}

/* Returns false if no vendor has the option. */
static bool parse_vendor_option(struct parser *parser)
{
    /* The limit bounds the time and the stack that matching a pattern takes. */
    if (parser->word.size > MAX_VENDOR_OPTION_SIZE)
        return false;
    struct vendor_option option = vendor_option_find(parser->word.data);
    if (option.kind == VENDOR_OPTION_UNKNOWN)
        return false;
    if (option.kind == VENDOR_OPTION_SYNONYM)
        return parse_flag(parser, option.synonym);

    bytes_print(&parser->ignored, " %s", parser->word.data);
    if (option.kind == VENDOR_OPTION_IGNORED_WITH_VALUE)
        bytes_print(&parser->ignored, " %s", take_next_word(parser));
    return true;
}

static void parse_option(struct parser *parser)
{
    const char *word = parser->word.data;
    if (!*word || parse_flag(parser, word) || parse_option_with_value(parser) || parse_vendor_option(parser))
        return;
    refuse(parser,
           *word == '-' ? "unknown option" : "not an option (a value with spaces needs double quotes)");
}

/* Applies the rules that concern several options, whatever their order. */
static void finish_options(struct parser *parser)
{
    struct options *options = parser->options;
    if (parser->wants_cxx)
        options->language = find_language(options->language->version < 300 ? "CLC++" : "CLC++2021");
    if (options->enable_link_options && !options->create_library) {
        bytes_print(parser->log, "error: -enable-link-options needs -create-library\n");
        parser->failed = true;
    }
    if (parser->ignored.size && !parser->failed && !options->hides_warnings)
        bytes_print(parser->log, "note: these options are for other drivers, and were ignored:%s\n",
                    bytes_text(&parser->ignored));
}

enum compiler_status options_parse(const char *text, enum option_use use, struct options *options,
                                   struct bytes *log)
{
    static const char byte_order_mark[] = "\xef\xbb\xbf";
    *options = (struct options){.language = &languages[0], .module.debug = settings()->debug};
    if (strnlen(text, COMPILER_MAX_OPTIONS_SIZE + 1) > COMPILER_MAX_OPTIONS_SIZE) {
        bytes_print(log, "error: the options are longer than the limit of %d bytes\n",
                    COMPILER_MAX_OPTIONS_SIZE);
        return COMPILER_BAD_OPTIONS;
    }
    if (!strncmp(text, byte_order_mark, strlen(byte_order_mark)))
        text += strlen(byte_order_mark);

    struct parser parser = {.rest = text, .use = use, .options = options, .log = log};
    while (!parser.failed && next_word(&parser))
        parse_option(&parser);
    finish_options(&parser);
    bool out_of_memory = parser.word.failed || parser.ignored.failed || options->for_clang.failed ||
                         options->source_name.failed;
    bytes_free(&parser.ignored);
    bytes_free(&parser.word);
    if (out_of_memory)
        return COMPILER_NO_MEMORY;
    return parser.failed ? COMPILER_BAD_OPTIONS : COMPILER_OK;
}

void options_free(struct options *options)
{
    bytes_free(&options->for_clang);
    bytes_free(&options->source_name);
}

enum compiler_status compiler_check_options(const char *options, struct bytes *log)
{
    struct options parsed;
    enum compiler_status status = options_parse(options, OPTIONS_FOR_COMPILING, &parsed, log);
    options_free(&parsed);
    return status;
}
