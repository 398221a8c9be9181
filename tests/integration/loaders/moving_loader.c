/* Stands in for ocl-icd 2.3.3, whose dispatch data does not stay where it is. */
#include <CL/cl.h>
#include <stdbool.h>

const char loader_strings[] = "ocl-icd\0"
                              "2.3.3";

bool give_dispatch_data(cl_int (*set_data)(cl_platform_id, void *), cl_platform_id platform)
{
    int short_lived = 0;

    return set_data(platform, &short_lived) == CL_SUCCESS;
}
