/* Describes the host's processor to the compiler, within the limit that WEFT_CPU_ISA sets. */
#include "compiler/targets/x86/host.h"

#include "base/log.h"
#include "base/settings.h"
#include "compiler/targets/cpu/cpu.h"

#include <llvm-c/Core.h>
#include <llvm-c/Target.h>
#include <llvm-c/TargetMachine.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

struct level {
    const char *name;
    const char *feature; /* the host has the level if it has this */
    const char *processor;
    uint32_t vector_bits;
};

static const struct level levels[] = {
    {"avx512", "+avx512vl,", "x86-64-v4", 512},
    {"avx2", "+avx2,", "x86-64-v3", 256},
    {"sse4", "+sse4.2,", "x86-64-v2", 128},
    {"sse2", "+sse2,", "x86-64", 128},
};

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
    for (size_t level = best; level < COUNT_OF(levels); level++)
        if (!strcasecmp(name, levels[level].name))
            return level;
    log_print(LOG_ERROR,
              "WEFT_CPU_ISA=%s is ignored: it is not avx512, avx2, sse4 or sse2, or this processor lacks it",
              name);
    return best;
}

static void describe(void)
{
    char *detected = LLVMGetHostCPUFeatures();
    snprintf(features, sizeof features - 32, "%s,", detected);
    LLVMDisposeMessage(detected);

    size_t best = best_level(), level = allowed_level(best);
    host.vector_bits = levels[level].vector_bits;
    host.has_fma = strstr(features, "+fma,") && (level == best || host.vector_bits >= 256);
    if (level == best) {
        host.processor = LLVMGetHostCPUName();
    } else {
        host.processor = levels[level].processor;
        snprintf(features, sizeof features, "%s", levels[level].feature);
    }

    /* Without this LLVM takes AVX2's gathers apart on most processors, with a branch for each lane. */
    size_t length = strlen(features) - 1;
    snprintf(features + length, sizeof features - length, "%s",
             host.vector_bits >= 256 ? ",+fast-gather" : "");
}

void cpu_describe_host(struct compiler_target *target)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, describe);
    target->processor = host.processor;
    target->processor_features = features;
    target->vector_bits = host.vector_bits;
    target->sub_group_size = host.vector_bits / 32;
    target->has_fma = host.has_fma;
}

static void register_target(void)
{
    LLVMInitializeX86TargetInfo();
    LLVMInitializeX86Target();
    LLVMInitializeX86TargetMC();
    LLVMInitializeX86AsmPrinter();
}

void host_register_target(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, register_target);
}
