/* Sampler objects, which hold the settings with which kernels read images. */
#pragma once

#include "runtime/core/context.h"

enum { MAX_SAMPLER_PROPERTIES = 13 };

struct sampler_settings {
    cl_bool is_normalized;
    cl_addressing_mode addressing;
    cl_filter_mode filter, mip_filter;
    float lowest_lod, highest_lod;
    cl_sampler_properties properties[MAX_SAMPLER_PROPERTIES];
    size_t property_count; /* including the final 0 */
};

struct _cl_sampler {
    struct object object;
    cl_context context;
    struct sampler_settings settings;
    uint32_t bits; /* the value of a kernel's sampler argument */
};

/* The caller has validated the settings. */
cl_int sampler_create(cl_context context, const struct sampler_settings *settings, cl_sampler *sampler);
