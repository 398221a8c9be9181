/* Fuzzes the parser of build options. A refusal must have a message, and Clang must get only the allowed
 * kinds of option. */
#include "compiler/pipeline/options.h"

#include "fuzz.h"

static void check_for_clang(const struct bytes *list)
{
    bool is_value = false;

    for (size_t at = 0; at < list->size; at += strlen(list->data + at) + 1) {
        const char *word = list->data + at;
        bool takes_value = !strcmp(word, "-D") || !strcmp(word, "-U") || !strcmp(word, "-I");
        REQUIRE(is_value || takes_value || !strncmp(word, "-cl-", 4) || !strncmp(word, "-W", 2) ||
                !strcmp(word, "-w"));
        is_value = takes_value && !is_value;
    }
    REQUIRE(!is_value);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *text = exact_copy(data, size, 1);
    struct options options;
    struct bytes log = {0};

    enum compiler_status status =
        options_parse(text, size % 4 ? OPTIONS_FOR_COMPILING : OPTIONS_FOR_LINKING, &options, &log);
    REQUIRE((status == COMPILER_OK) == (strncmp(bytes_text(&log), "error: ", strlen("error: ")) != 0));
    if (status == COMPILER_OK)
        check_for_clang(&options.for_clang);
    options_free(&options);
    bytes_free(&log);
    free(text);
    return 0;
}
