/* The bodies of clSetKernelArg, clSetKernelArgSVMPointer and clSetKernelExecInfo. Other entry points call
 * these, so that error messages keep the name of the call that the application made. */
#pragma once

#include "icd/validate.h"

cl_int set_kernel_argument(cl_kernel kernel, cl_uint arg_index, size_t arg_size, const void *arg_value);
cl_int set_kernel_svm_argument(cl_kernel kernel, cl_uint arg_index, const void *arg_value);
cl_int set_kernel_exec_info(cl_kernel kernel, cl_kernel_exec_info param_name, size_t param_value_size,
                            const void *param_value);
