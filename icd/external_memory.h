/* The properties of memory objects, most of which are those of cl_khr_external_memory. */
#pragma once

#include "icd/validate.h"

/* Validates request->properties against the request's flags and host pointer, and fills in what they say. */
cl_int read_memory_properties(cl_context context, struct memory_request *request);
