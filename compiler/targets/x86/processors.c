/* Describes x86-64 processors to the compiler: the host's, within the limit that WEFT_CPU_ISA sets, and the
 * generic one of each level of the instruction set, and those with slow gathers. */
#include "base/log.h"
#include "base/settings.h"
#include "compiler/target.h"
#include "compiler/targets/x86/x86.h"

#include <llvm-c/Core.h>
#include <llvm-c/TargetMachine.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

/* This feature keeps LLVM's own vectoriser from making gathers. */
#define NO_GATHER "+prefer-no-gather"

/* A value of WEFT_CPU_ISA may end with this. */
#define NO_GATHER_SUFFIX "-nogather"

struct level {
    const char *name;      /* as in WEFT_CPU_ISA */
    const char *feature;   /* A host has the level if its list of features holds this. */
    const char *processor; /* LLVM's generic processor of this level */
    uint32_t vector_bits;
};

/* Best first. */
static const struct level levels[] = {
    {"avx512", "+avx512vl,", "x86-64-v4", X86_AVX512_BITS},
    {"avx2", "+avx2,", "x86-64-v3", X86_AVX2_BITS},
    {"sse4", "+sse4.2,", "x86-64-v2", X86_SSE_BITS},
    {"sse2", "+sse2,", "x86-64", X86_SSE_BITS},
};

/* By default a sub-group is one register of 32-bit lanes. */
static void set_vector_bits(struct compiler_target *target, uint32_t vector_bits)
{
    target->vector_bits = vector_bits;
    target->sub_group_size = vector_bits / 32;
}

bool x86_describe_processor(struct compiler_target *target)
{
    if (x86_has_slow_gathers(target->processor)) {
        set_vector_bits(target, X86_AVX2_BITS);
        target->processor_features = NO_GATHER;
        target->has_fma = true;
        return true;
    }
    for (size_t i = 0; i < COUNT_OF(levels); i++) {
        if (strcmp(target->processor, levels[i].processor) != 0)
            continue;
        bool has_avx2 = levels[i].vector_bits >= X86_AVX2_BITS;
        set_vector_bits(target, levels[i].vector_bits);
        target->processor_features = has_avx2 ? X86_FAST_GATHER : "";
        target->has_fma = has_avx2;
        return true;
    }
    return false;
}

/* Written once, by detect_host. Until its last step, every feature in the list is followed by a comma. */
static struct compiler_target host;
static char features[4096];

static size_t best_level(void)
{
    size_t level = 0;
    while (level + 1 < COUNT_OF(levels) && !strstr(features, levels[level].feature))
        level++;
    return level;
}

static size_t allowed_level(size_t best)
{
    const char *name = settings()->cpu_isa;
    if (!*name)
        return best;
    for (size_t level = best; level < COUNT_OF(levels); level++) {
        size_t length = strlen(levels[level].name);
        if (!strncasecmp(name, levels[level].name, length) &&
            (!name[length] || !strcasecmp(name + length, NO_GATHER_SUFFIX)))
            return level;
    }
    log_print(LOG_ERROR,
              "WEFT_CPU_ISA=%s is ignored: it is not avx512, avx2, sse4 or sse2, or this processor lacks it",
              name);
    return best;
}

/* Returns the feature that turns gathers on or off, for a host that has them. */
static const char *gather_feature(void)
{
    char *processor = LLVMGetHostCPUName();
    bool are_slow = strcasestr(settings()->cpu_isa, NO_GATHER_SUFFIX) || x86_has_slow_gathers(processor) ||
                    x86_gathers_are_mitigated("/sys/devices/system/cpu/vulnerabilities/gather_data_sampling");
    LLVMDisposeMessage(processor);
    return are_slow ? "," NO_GATHER : "," X86_FAST_GATHER;
}

static void detect_host(void)
{
    char *detected = LLVMGetHostCPUFeatures();
    snprintf(features, sizeof features - sizeof NO_GATHER, "%s,", detected);
    LLVMDisposeMessage(detected);

    size_t best = best_level(), level = allowed_level(best);
    bool has_avx2 = levels[level].vector_bits >= X86_AVX2_BITS;
    host.vector_bits = levels[level].vector_bits;
    host.has_fma = strstr(features, "+fma,") && (level == best || has_avx2);
    if (level == best) {
        host.processor = LLVMGetHostCPUName();
    } else {
        host.processor = levels[level].processor;
        snprintf(features, sizeof features, "%s", levels[level].feature);
    }

    size_t last_comma = strlen(features) - 1;
    snprintf(features + last_comma, sizeof features - last_comma, "%s", has_avx2 ? gather_feature() : "");
}

void x86_describe_host(struct compiler_target *target)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, detect_host);
    set_vector_bits(target, host.vector_bits);
    target->processor = host.processor;
    target->processor_features = features;
    target->has_fma = host.has_fma;
}
