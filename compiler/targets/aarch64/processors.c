/* Describes AArch64 processors to the compiler: the host's, within the limit that WEFT_CPU_ISA sets, and a
 * few that tools can name.
 *
 * The features come from Linux alone, which lists those that all cores have and that it has enabled. The
 * processor's name only tunes the code. */
#include "base/log.h"
#include "base/settings.h"
#include "compiler/target.h"
#include "compiler/targets/aarch64/aarch64.h"

#include <llvm-c/TargetMachine.h>
#include <pthread.h>
#include <string.h>
#include <strings.h>
#include <sys/auxv.h>
#include <sys/prctl.h>

/* Bits of AT_HWCAP, and one of AT_HWCAP2. Other hosts' headers lack them. */
enum {
    HAS_LSE = 1 << 8,
    HAS_HALVES = 1 << 9 | 1 << 10,
    HAS_DOT_PRODUCTS = 1 << 20,
    HAS_SVE = 1 << 22,
    HAS_SVE2 = 1 << 1,
};

/* The prctl that returns the length of the SVE registers, in bytes, in the bits of the mask. */
enum { GET_SVE_LENGTH = 51, SVE_LENGTH_MASK = 0xffff };

enum { LONGEST_SVE_BITS = 512 };

/* The values of WEFT_CPU_ISA. Each level allows what those before it do. */
enum level { LEVEL_ARMV8, LEVEL_NEON, LEVEL_SVE, LEVEL_SVE2 };
static const char *const level_names[] = {"armv8", "neon", "sve", "sve2"};

bool aarch64_has(const struct compiler_target *target, const char *feature)
{
    return strstr(target->processor_features, feature);
}

static bool has_all(uint64_t capabilities, uint64_t bits)
{
    return (capabilities & bits) == bits;
}

/* No processor has SVE registers of another length, but an emulator may. */
static enum level best_level(struct aarch64_host host)
{
    if (!has_all(host.capabilities, HAS_SVE) || !is_power_of_two(host.sve_bits) ||
        host.sve_bits > LONGEST_SVE_BITS)
        return LEVEL_NEON;
    return has_all(host.more_capabilities, HAS_SVE2) ? LEVEL_SVE2 : LEVEL_SVE;
}

static enum level allowed_level(enum level best, const char *name)
{
    for (enum level level = LEVEL_ARMV8; level <= best; level++)
        if (!strcasecmp(name, level_names[level]))
            return level;
    if (*name)
        log_print(
            LOG_ERROR,
            "WEFT_CPU_ISA=%s is ignored: it is not sve2, sve, neon or armv8, or this processor lacks it",
            name);
    return best;
}

/* The lists of features for every combination of LSE atomics, half arithmetic and dot products, which count
 * as 1, 2 and 4 in the index. */
#define WITH_LSE(list) list, list ",+lse"
#define WITH_HALVES(list) WITH_LSE(list), WITH_LSE(list "," AARCH64_HALVES)
#define COMBINATIONS(list) {WITH_HALVES(list), WITH_HALVES(list "," AARCH64_DOT_PRODUCTS)}

static const char *features_at(enum level level, uint64_t capabilities)
{
    static const char *const lists[][8] = {
        [LEVEL_ARMV8] = {"+neon"},
        [LEVEL_NEON] = COMBINATIONS("+neon"),
        [LEVEL_SVE] = COMBINATIONS("+neon," AARCH64_SVE),
        [LEVEL_SVE2] = COMBINATIONS("+neon," AARCH64_SVE ",+sve2"),
    };
    unsigned index = has_all(capabilities, HAS_LSE) + 2 * has_all(capabilities, HAS_HALVES) +
                     4 * has_all(capabilities, HAS_DOT_PRODUCTS);
    return lists[level][level == LEVEL_ARMV8 ? 0 : index];
}

/* By default a sub-group is one register of 32-bit lanes. */
void aarch64_describe_machine(struct compiler_target *target, struct aarch64_host host, const char *limit)
{
    enum level level = allowed_level(best_level(host), limit);
    target->processor_features = features_at(level, host.capabilities);
    target->vector_bits = level >= LEVEL_SVE ? host.sve_bits : AARCH64_NEON_BITS;
    target->sub_group_size = target->vector_bits / 32;
    target->has_fma = true;
}

bool aarch64_describe_processor(struct compiler_target *target)
{
    enum { USUAL = HAS_LSE | HAS_HALVES | HAS_DOT_PRODUCTS };
    static const struct {
        const char *name;
        struct aarch64_host host;
    } processors[] = {
        {"cortex-a72", {0, 0, 0}},
        {"neoverse-n1", {USUAL, 0, 0}},
        {"neoverse-v1", {USUAL | HAS_SVE, 0, 256}},
        {"neoverse-v2", {USUAL | HAS_SVE, HAS_SVE2, 128}},
        {"a64fx", {HAS_LSE | HAS_HALVES | HAS_SVE, 0, 512}},
    };
    for (size_t i = 0; i < COUNT_OF(processors); i++)
        if (!strcmp(target->processor, processors[i].name)) {
            aarch64_describe_machine(target, processors[i].host, "");
            return true;
        }
    return false;
}

/* Written once, by detect_host. */
static struct compiler_target detected;

static void detect_host(void)
{
    int length = prctl(GET_SVE_LENGTH);
    struct aarch64_host host = {getauxval(AT_HWCAP), getauxval(AT_HWCAP2),
                                length < 0 ? 0 : 8 * (length & SVE_LENGTH_MASK)};
    aarch64_describe_machine(&detected, host, settings()->cpu_isa);
    detected.processor = LLVMGetHostCPUName();
}

void aarch64_describe_host(struct compiler_target *target)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, detect_host);
    target->processor = detected.processor;
    target->processor_features = detected.processor_features;
    target->vector_bits = detected.vector_bits;
    target->sub_group_size = detected.sub_group_size;
    target->has_fma = detected.has_fma;
}
