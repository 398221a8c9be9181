/* The GPU's extensions, and the dialect of PTX for each chip. */
#include "devices/cuda/target.h"

#include "compiler/targets/nvptx/launch.h"
#include "devices/common/capabilities.h"

static const struct capability own_extensions[] = {
    {"cl_nv_compiler_options", CL_MAKE_VERSION(1, 0, 0)},
    {"cl_nv_device_attribute_query", CL_MAKE_VERSION(1, 0, 0)},
    {"cl_nv_pragma_unroll", CL_MAKE_VERSION(1, 0, 0)},
    {NULL, 0},
};

/* The dialects of PTX, newest first. PTX runs on the chip that it names and on all later ones. Chips after
 * sm_90 get no dialect of their own, because in theirs ptxas 12.8 and 13.0 fuse mul.rn.f32x2 and
 * add.rn.f32x2, which changes results. */
static const struct {
    unsigned capability;
    const char *processor;
} dialects[] = {{90, "sm_90"}, {89, "sm_89"}, {86, "sm_86"}, {80, "sm_80"}, {75, "sm_75"}, {70, "sm_70"}};

bool cuda_target(unsigned capability, struct compiler_target *target)
{
    /* All GPUs have the same lists, and only discovery, which runs on one thread, writes them. */
    static struct capability_lists lists;
    capabilities_list(CUDA_FEATURES, own_extensions, &lists);

    for (size_t i = 0; i < COUNT_OF(dialects); i++) {
        if (capability < dialects[i].capability)
            continue;
        *target = (struct compiler_target){
            .isa = &nvptx_target,
            .extensions = lists.extensions,
            .features = lists.features,
            .processor = dialects[i].processor,
            .processor_features = "+ptx82", /* The version of CUDA 12.2, the oldest supported. */
            .sub_group_size = GPU_WARP_SIZE,
            .max_group_size = GPU_MAX_BLOCK_THREADS,
            .has_fma = true,
        };
        return true;
    }
    return false;
}
