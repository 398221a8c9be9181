/* The GPU's extensions, and the dialect of PTX for each chip. */
#include "devices/cuda/target.h"

#include "compiler/gpu.h"
#include "devices/capabilities.h"

static const struct capability extensions[] = {
    COMMON_EXTENSIONS,
    EXTENSION(cl_khr_pci_bus_info),
    EXTENSION(cl_nv_compiler_options),
    EXTENSION(cl_nv_device_attribute_query),
    EXTENSION(cl_nv_pragma_unroll),
    {NULL, 0},
};

static const struct capability features[] = {COMMON_FEATURES, {NULL, 0}};

/* Newest first. PTX runs on the chip that it names and on all later ones. */
static const struct {
    unsigned capability;
    int release; /* the first to read this version of PTX */
    const char *processor, *version;
} dialects[] = {
    {120, 12080, "sm_120", "+ptx87"}, {100, 12080, "sm_100", "+ptx87"}, {90, 12020, "sm_90", "+ptx82"},
    {89, 12020, "sm_89", "+ptx82"},   {86, 12020, "sm_86", "+ptx82"},   {80, 12020, "sm_80", "+ptx82"},
    {75, 12020, "sm_75", "+ptx82"},   {70, 12020, "sm_70", "+ptx82"},
};

bool cuda_target(unsigned capability, int release, struct compiler_target *target)
{
    for (size_t i = 0; i < COUNT_OF(dialects); i++) {
        if (capability < dialects[i].capability || release < dialects[i].release)
            continue;
        *target = (struct compiler_target){
            .kind = TARGET_NVPTX,
            .extensions = extensions,
            .features = features,
            .processor = dialects[i].processor,
            .processor_features = dialects[i].version,
            .sub_group_size = GPU_WARP_SIZE,
            .max_group_size = GPU_MAX_BLOCK_THREADS,
            .has_fma = true,
        };
        return true;
    }
    return false;
}
