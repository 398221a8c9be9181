/* Recognises the build options of other vendors' drivers. An option may be ignored only if every program that
 * is right with it is also right without it. */
#include "compiler/pipeline/vendor_options.h"

#include <fnmatch.h>

/* Intel's compiler for GPUs takes each of its options with several prefixes, such as -cl-intel- and -ze-opt-.
 * The patterns of the following tables allow for them all. */
#define INTEL_GPU_OPTION(name) "-@(cl|cl-intel|ze|ze-opt|ze-intel)-" name

static const struct {
    const char *pattern, *synonym;
} synonyms[] = {
    {"-ze-opt-disable", "-cl-opt-disable"},
    {"-ze-opt-level=?(O)0", "-cl-opt-disable"},
    {INTEL_GPU_OPTION("fp32-correctly-rounded-divide-sqrt"), "-cl-fp32-correctly-rounded-divide-sqrt"},
    {"-foffload-fp32-prec-@(div|sqrt)", "-cl-fp32-correctly-rounded-divide-sqrt"},
    {INTEL_GPU_OPTION("uniform-work-group-size"), "-cl-uniform-work-group-size"},
    {"-@(nv-line-info|profiling|profiler|cl-intel-debug-info)", "-gline-tables-only"},
    {"-O[45]", "-O3"},
};

static const char *const ignored_with_value[] = {
    "-cl-nv-arch",
    INTEL_GPU_OPTION("@(reqd-eu-thread-count|num-thread-per-eu|large-grf-kernel|regular-grf-kernel)"),
    "-@(igc_opts|triple|mllvm)",
};

static const char *const ignored[] = {
    /* NVIDIA */
    "-@(cl-nv-arch=*|cl-nv-verbose|nv-m64)",
    /* Intel's drivers, and DPC++ */
    "-@(cl-intel|ze)-?*",
    "-cl-@(take-global-address|poison-unsupported-fp64-kernels|fp64-gen?(-conv)-emu|no-local-to-generic)",
    "-cl-@(match-sincospi|kernel-debug-enable)",
    "-@(ftarget-compile-fast|ftarget-register-alloc-mode=*|library-compilation|igc_opts?*)",
    "-@(vc-codegen|doubleGRF|disable-finalizer-msg)",
    "-@(auto-prefetch-level=*|dump-opt-llvm=*|dump-opt-asm=*|coverage|dwarf-column-info|spir-std=*|m64)",
    /* AMD */
    "-f?(no-)@(bin-?*|per-pointer-uav)",
    "-save-temps?(-all)?(=*)",
    "-@(legacy|fuse-native?(=*)|m?(no-)cumode|m?(no-)wavefrontsize64)",
    /* Arm and Qualcomm */
    "-f?(no-)@(kernel-vectorizer|kernel-unroller|register-allocation)?(=*)",
    "-qcom-?*",
};

static bool matches(const char *pattern, const char *word)
{
    return !fnmatch(pattern, word, FNM_EXTMATCH);
}

static bool matches_any(const char *const *patterns, size_t count, const char *word)
{
    for (size_t i = 0; i < count; i++)
        if (matches(patterns[i], word))
            return true;
    return false;
}

struct vendor_option vendor_option_find(const char *word)
{
    for (size_t i = 0; i < COUNT_OF(synonyms); i++)
        if (matches(synonyms[i].pattern, word))
            return (struct vendor_option){VENDOR_OPTION_SYNONYM, synonyms[i].synonym};
    if (matches_any(ignored_with_value, COUNT_OF(ignored_with_value), word))
        return (struct vendor_option){.kind = VENDOR_OPTION_IGNORED_WITH_VALUE};
    if (matches_any(ignored, COUNT_OF(ignored), word))
        return (struct vendor_option){.kind = VENDOR_OPTION_IGNORED};
    return (struct vendor_option){.kind = VENDOR_OPTION_UNKNOWN};
}
