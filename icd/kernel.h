/* What clSetKernelArg, clSetKernelArgSVMPointer and clSetKernelExecInfo do, for other entry points, whose own
 * names then stay in the messages. */
#pragma once

#include "icd/validate.h"

cl_int set_kernel_argument(cl_kernel kernel, cl_uint arg_index, size_t arg_size, const void *arg_value);
cl_int set_kernel_svm_argument(cl_kernel kernel, cl_uint arg_index, const void *arg_value);
cl_int set_kernel_exec_info(cl_kernel kernel, cl_kernel_exec_info param_name, size_t param_value_size,
                            const void *param_value);
