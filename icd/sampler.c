/* The entry points for samplers. */
#include "runtime/memory/sampler.h"

#include "icd/info.h"
#include "icd/properties.h"

#include <float.h>
#include <string.h>

static cl_int validate_filter(cl_context context, cl_filter_mode filter)
{
    if (filter != CL_FILTER_NEAREST && filter != CL_FILTER_LINEAR)
        return refuse(context, CL_INVALID_VALUE, "0x%x is not a filter mode", filter);
    return CL_SUCCESS;
}

static cl_int create_from_values(cl_context context, struct sampler_settings settings, cl_sampler *sampler)
{
    TRY(validate_object(context, OBJECT_CONTEXT));
    TRY(validate_context_feature(context, FEATURE_IMAGES, "images"));
    if (settings.is_normalized > CL_TRUE)
        return refuse(context, CL_INVALID_VALUE, "normalized_coords is neither CL_TRUE nor CL_FALSE");
    if (settings.addressing < CL_ADDRESS_NONE || settings.addressing > CL_ADDRESS_MIRRORED_REPEAT)
        return refuse(context, CL_INVALID_VALUE, "0x%x is not an addressing mode", settings.addressing);
    TRY(validate_filter(context, settings.filter));
    TRY(validate_filter(context, settings.mip_filter));
    if (!(settings.lowest_lod <= settings.highest_lod))
        return refuse(context, CL_INVALID_VALUE, "the levels of detail from %g to %g are no range",
                      settings.lowest_lod, settings.highest_lod);
    return sampler_create(context, &settings, sampler);
}

/* A property's low 32 bits are those of the float. */
static float float_value(const struct property *property, float fallback)
{
    if (property->is_given)
        memcpy(&fallback, &(uint32_t){property->value}, sizeof fallback);
    return fallback;
}

static cl_int create_from_properties(cl_context context, const cl_sampler_properties *properties,
                                     cl_sampler *sampler)
{
    struct property known[] = {
        {CL_SAMPLER_NORMALIZED_COORDS, .bits = UINT32_MAX, .value = CL_TRUE},
        {CL_SAMPLER_ADDRESSING_MODE, .bits = UINT32_MAX, .value = CL_ADDRESS_CLAMP},
        {CL_SAMPLER_FILTER_MODE, .bits = UINT32_MAX, .value = CL_FILTER_NEAREST},
        {CL_SAMPLER_MIP_FILTER_MODE_KHR, .bits = UINT32_MAX, .value = CL_FILTER_NEAREST},
        {CL_SAMPLER_LOD_MIN_KHR, .bits = UINT64_MAX},
        {CL_SAMPLER_LOD_MAX_KHR, .bits = UINT64_MAX},
    };
    TRY(validate_object(context, OBJECT_CONTEXT));
    TRY(properties_parse(context, properties, known, COUNT_OF(known), CL_INVALID_VALUE));

    struct sampler_settings settings = {known[0].value,
                                        known[1].value,
                                        known[2].value,
                                        known[3].value,
                                        .lowest_lod = float_value(&known[4], 0),
                                        .highest_lod = float_value(&known[5], FLT_MAX)};
    settings.property_count = properties_copy(settings.properties, properties);
    return create_from_values(context, settings, sampler);
}

cl_sampler clCreateSampler(cl_context context, cl_bool normalized_coords, cl_addressing_mode addressing_mode,
                           cl_filter_mode filter_mode, cl_int *errcode_ret)
{
    API_ENTRY();
    struct sampler_settings settings = {normalized_coords, addressing_mode, filter_mode, CL_FILTER_NEAREST,
                                        .highest_lod = FLT_MAX};
    cl_sampler sampler = NULL;

    set_status(errcode_ret, create_from_values(context, settings, &sampler));
    return sampler;
}

cl_sampler clCreateSamplerWithProperties(cl_context context, const cl_sampler_properties *sampler_properties,
                                         cl_int *errcode_ret)
{
    API_ENTRY();
    cl_sampler sampler = NULL;

    set_status(errcode_ret, create_from_properties(context, sampler_properties, &sampler));
    return sampler;
}

cl_int clRetainSampler(cl_sampler sampler)
{
    API_ENTRY();
    return retain_handle(sampler, OBJECT_SAMPLER);
}

cl_int clReleaseSampler(cl_sampler sampler)
{
    API_ENTRY();
    return release_handle(sampler, OBJECT_SAMPLER);
}

cl_int clGetSamplerInfo(cl_sampler sampler, cl_sampler_info param_name, size_t param_value_size,
                        void *param_value, size_t *param_value_size_ret)
{
    API_ENTRY();
    TRY(validate_object(sampler, OBJECT_SAMPLER));

    const struct sampler_settings *settings = &sampler->settings;
    struct info out = {sampler->context, param_value_size, param_value, param_value_size_ret};
    switch (param_name) {
    case CL_SAMPLER_REFERENCE_COUNT:     return info_uint(out, object_references(sampler));
    case CL_SAMPLER_CONTEXT:             return info_pointer(out, sampler->context);
    case CL_SAMPLER_NORMALIZED_COORDS:   return info_uint(out, settings->is_normalized);
    case CL_SAMPLER_ADDRESSING_MODE:     return info_uint(out, settings->addressing);
    case CL_SAMPLER_FILTER_MODE:         return info_uint(out, settings->filter);
    case CL_SAMPLER_MIP_FILTER_MODE_KHR: return info_uint(out, settings->mip_filter);
    case CL_SAMPLER_LOD_MIN_KHR:         return info_bytes(out, &settings->lowest_lod, sizeof(float));
    case CL_SAMPLER_LOD_MAX_KHR:         return info_bytes(out, &settings->highest_lod, sizeof(float));
    case CL_SAMPLER_PROPERTIES:
        return info_bytes(out, settings->properties, settings->property_count * sizeof *settings->properties);
    default: return info_unknown(out, param_name);
    }
}
