/* Decides whether code for a processor uses gather instructions, or loads each lane by itself. */
#include "base/file.h"
#include "compiler/targets/x86/x86.h"

#include <string.h>

/* These processors have AVX2, but a gather takes them longer than its loads would one by one. LLVM's tuning
 * gives none of them the feature fast-gather. */
static const char *const slow_processors[] = {
    "haswell",   "bdver4",       "znver1",     "znver2",           "znver3",
    "gracemont", "sierraforest", "grandridge", "clearwaterforest",
};

bool x86_has_slow_gathers(const char *processor)
{
    for (size_t i = 0; i < COUNT_OF(slow_processors); i++)
        if (!strcmp(processor, slow_processors[i]))
            return true;
    return false;
}

/* A virtual machine on an affected processor cannot tell, and its host is assumed to have the microcode. */
bool x86_gathers_are_mitigated(const char *status_path)
{
    struct bytes text = {0};
    struct stat status;
    file_read(status_path, 1 << 16, &text, &status);
    bool is_mitigated =
        strstr(bytes_text(&text), "Mitigation: Microcode") || strstr(bytes_text(&text), "hypervisor");
    bytes_free(&text);
    return is_mitigated;
}
