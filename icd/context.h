/* The properties of a context. */
#pragma once

#include "icd/validate.h"
#include "runtime/gl/share.h"

struct context_request {
    size_t property_count; /* It counts the final 0. */
    struct gl_request gl;
};

/* Validates a list of properties, which may be NULL. */
cl_int read_context_properties(const cl_context_properties *properties, struct context_request *request);
