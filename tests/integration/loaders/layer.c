/* A loader layer that names each kernel that is launched. */
#include <CL/cl_layer.h>
#include <stdio.h>

static const cl_icd_dispatch *next;

static cl_int launch(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions, const size_t *offset,
                     const size_t *global_size, const size_t *local_size, cl_uint wait_count,
                     const cl_event *wait_list, cl_event *event)
{
    char name[64] = "";

    next->clGetKernelInfo(kernel, CL_KERNEL_FUNCTION_NAME, sizeof name, name, NULL);
    printf("the layer sees %s\n", name);
    return next->clEnqueueNDRangeKernel(queue, kernel, dimensions, offset, global_size, local_size,
                                        wait_count, wait_list, event);
}

cl_int clGetLayerInfo(cl_layer_info param_name, size_t param_value_size, void *param_value,
                      size_t *param_value_size_ret)
{
    if (param_name != CL_LAYER_API_VERSION || param_value_size < sizeof(cl_layer_api_version))
        return CL_INVALID_VALUE;
    *(cl_layer_api_version *)param_value = CL_LAYER_API_VERSION_100;
    if (param_value_size_ret)
        *param_value_size_ret = sizeof(cl_layer_api_version);
    return CL_SUCCESS;
}

cl_int clInitLayer(cl_uint num_entries, const cl_icd_dispatch *target_dispatch, cl_uint *num_entries_ret,
                   const cl_icd_dispatch **layer_dispatch_ret)
{
    static const cl_icd_dispatch table = {.clEnqueueNDRangeKernel = launch};

    (void)num_entries;
    next = target_dispatch;
    *num_entries_ret = sizeof table / sizeof(void *);
    *layer_dispatch_ret = &table;
    return CL_SUCCESS;
}
