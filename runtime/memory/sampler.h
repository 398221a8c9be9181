/* Samplers. */
#pragma once

#include "runtime/core/context.h"

enum { MAX_SAMPLER_PROPERTIES = 7 };

struct sampler_settings {
    cl_bool is_normalized;
    cl_addressing_mode addressing;
    cl_filter_mode filter;
    cl_sampler_properties properties[MAX_SAMPLER_PROPERTIES];
    size_t property_count; /* with the final 0 */
};

struct _cl_sampler {
    struct object object;
    cl_context context;
    struct sampler_settings settings;
    uint32_t bits; /* an argument's slot */
};

/* The settings have been checked. */
cl_int sampler_create(cl_context context, const struct sampler_settings *settings, cl_sampler *sampler);
