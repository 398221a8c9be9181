/* Compiles a kernel to describe its code, not to run it. */
#pragma once

#include "runtime/program/kernel.h"

/* The validated arguments of clExplainKernelWEFT. */
struct explain_request {
    const size_t *local_size;
    uint32_t width;
    void (*receive)(const cl_explanation_weft *explanation, void *user_data);
    void *user_data;
};

cl_int explain_kernel(const struct kernel_instance *instance, struct explain_request request);
cl_int explain_saved_variant(cl_context context, cl_device_id device, const char *path,
                             struct explain_request request);
