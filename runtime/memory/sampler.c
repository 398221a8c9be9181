/* Creates samplers. */
#include "runtime/memory/sampler.h"

#include "runtime/core/error.h"

#include <stdlib.h>

static uint32_t lod_bits(float lod)
{
    return (uint32_t)(MIN(MAX(lod * SAMPLER_LOD_UNIT, 0), SAMPLER_LOD_MASK) + 0.5);
}

/* Encodes the settings as OpenCL C's CLK_* bits, whose values rise in the same order as the API's constants.
 */
static uint32_t kernel_bits(const struct sampler_settings *settings)
{
    return settings->is_normalized | (settings->addressing - CL_ADDRESS_NONE) << 1 |
           (settings->filter - CL_FILTER_NEAREST + 1) << 4 |
           (settings->mip_filter == CL_FILTER_LINEAR ? SAMPLER_BLENDS_LEVELS : 0) |
           lod_bits(settings->lowest_lod) << SAMPLER_LOWEST_LOD_SHIFT |
           (SAMPLER_LOD_MASK - lod_bits(settings->highest_lod)) << SAMPLER_HIGHEST_LOD_SHIFT;
}

static void destroy_sampler(struct object *object)
{
    cl_sampler sampler = (cl_sampler)object;

    object_unref_internal(sampler->context);
    free(sampler);
}

cl_int sampler_create(cl_context context, const struct sampler_settings *settings, cl_sampler *sampler)
{
    *sampler = calloc(1, sizeof **sampler);
    if (!*sampler)
        return refuse_no_memory(context);

    object_init(&(*sampler)->object, OBJECT_SAMPLER, destroy_sampler);
    (*sampler)->context = object_ref_internal(context);
    (*sampler)->settings = *settings;
    (*sampler)->bits = kernel_bits(settings);
    return CL_SUCCESS;
}
