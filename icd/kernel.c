/* The entry points that make kernels and set their arguments. */
#include "icd/kernel.h"

#include "runtime/command/queue.h"
#include "runtime/program/kernel.h"

#include "icd/validate.h"
#include "runtime/memory/image.h"
#include "runtime/memory/sampler.h"

#include <string.h>

static cl_int create_kernel(cl_program program, const char *name, cl_kernel *kernel)
{
    TRY(validate_object(program, OBJECT_PROGRAM));
    if (!name)
        return refuse(program->context, CL_INVALID_VALUE, "kernel_name is NULL");
    return kernel_create(program, name, kernel);
}

cl_kernel clCreateKernel(cl_program program, const char *kernel_name, cl_int *errcode_ret)
{
    API_ENTRY();
    cl_kernel kernel = NULL;
    set_status(errcode_ret, create_kernel(program, kernel_name, &kernel));
    return kernel;
}

/* Creates every kernel of the module except those whose arguments differ between devices. */
static cl_int create_all_kernels(cl_program program, const struct module_description *module,
                                 cl_uint capacity, cl_kernel *kernels, cl_uint *count)
{
    if (capacity < module->kernel_count)
        return refuse(program->context, CL_INVALID_VALUE,
                      "the program has %u kernels, but there is room for %u", module->kernel_count, capacity);
    *count = 0;
    for (uint32_t i = 0; i < module->kernel_count; i++) {
        cl_int status = kernel_create(program, module->kernels[i].name, &kernels[*count]);
        if (status == CL_SUCCESS) {
            ++*count;
        } else if (status != CL_INVALID_KERNEL_DEFINITION) {
            while (*count)
                object_release(kernels[--*count]);
            return status;
        }
    }
    return CL_SUCCESS;
}

cl_int clCreateKernelsInProgram(cl_program program, cl_uint num_kernels, cl_kernel *kernels,
                                cl_uint *num_kernels_ret)
{
    API_ENTRY();
    TRY(validate_object(program, OBJECT_PROGRAM));
    struct executable *executable = program_ref_executable(program);
    if (!executable)
        return refuse(program->context, CL_INVALID_PROGRAM_EXECUTABLE, "the program has not been built");

    cl_uint count = executable->description->kernel_count;
    cl_int status = kernels
                        ? create_all_kernels(program, executable->description, num_kernels, kernels, &count)
                        : CL_SUCCESS;
    object_unref_internal(executable);
    if (status == CL_SUCCESS && num_kernels_ret)
        *num_kernels_ret = count;
    return status;
}

cl_kernel clCloneKernel(cl_kernel source_kernel, cl_int *errcode_ret)
{
    API_ENTRY();
    cl_kernel kernel = NULL;
    cl_int status = validate_object(source_kernel, OBJECT_KERNEL);
    set_status(errcode_ret, status == CL_SUCCESS ? kernel_clone(source_kernel, &kernel) : status);
    return kernel;
}

cl_int clRetainKernel(cl_kernel kernel)
{
    API_ENTRY();
    return retain_handle(kernel, OBJECT_KERNEL);
}

cl_int clReleaseKernel(cl_kernel kernel)
{
    API_ENTRY();
    return release_handle(kernel, OBJECT_KERNEL);
}

/* ---- Arguments ---- */

/* One argument of a kernel. */
struct slot {
    cl_kernel kernel;
    cl_uint index;
    const struct argument_description *description;
};

#define refuse_argument(slot, error, format, ...)                                                    \
    refuse((slot).kernel->context, error, "argument %u ('%s') of kernel '%s' " format, (slot).index, \
           (slot).description->name, (slot).kernel->description->name __VA_OPT__(, ) __VA_ARGS__)

static cl_int find_slot(cl_kernel kernel, cl_uint index, struct slot *slot)
{
    TRY(validate_object(kernel, OBJECT_KERNEL));
    const struct kernel_description *description = kernel->description;
    if (index >= description->argument_count)
        return refuse(kernel->context, CL_INVALID_ARG_INDEX,
                      "kernel '%s' has %u arguments, so none has index %u", description->name,
                      description->argument_count, index);
    *slot = (struct slot){kernel, index, &description->arguments[index]};
    return CL_SUCCESS;
}

/* Sets an argument. `bytes` has the size of its slot. */
static cl_int store(struct slot slot, const void *bytes, struct kernel_argument argument)
{
    memcpy(slot.kernel->block + slot.description->offset, bytes, slot.description->size);
    argument.is_set = true;
    slot.kernel->arguments[slot.index] = argument;
    return CL_SUCCESS;
}

static cl_int store_address(struct slot slot, uint64_t address, struct kernel_argument argument)
{
    return store(slot, &address, argument);
}

static cl_int validate_size(struct slot slot, size_t size, size_t expected)
{
    if (size != expected)
        return refuse_argument(slot, CL_INVALID_ARG_SIZE, "is a %s, which takes %zu bytes, not %zu",
                               slot.description->type_name, expected, size);
    return CL_SUCCESS;
}

static cl_int set_value(struct slot slot, size_t size, const void *value)
{
    if (!value)
        return refuse_argument(slot, CL_INVALID_ARG_VALUE, "needs a value, not NULL");
    TRY(validate_size(slot, size, slot.description->size));
    return store(slot, value, (struct kernel_argument){0});
}

static cl_int set_local(struct slot slot, size_t size, const void *value)
{
    if (value)
        return refuse_argument(slot, CL_INVALID_ARG_VALUE, "is local memory, so its value must be NULL");
    return store_address(slot, 0, (struct kernel_argument){.local_size = size});
}

/* Reads the handle at `value`, which need not be aligned. A NULL `value` gives a NULL handle. */
static cl_int read_handle(struct slot slot, size_t size, const void *value, void **handle)
{
    TRY(validate_size(slot, size, sizeof *handle));
    *handle = NULL;
    if (value)
        memcpy((void *)handle, value, sizeof *handle);
    return CL_SUCCESS;
}

static cl_int validate_context(struct slot slot, cl_context context)
{
    if (context != slot.kernel->context)
        return refuse_argument(slot, CL_INVALID_CONTEXT, "is given an object of another context");
    return CL_SUCCESS;
}

static cl_int validate_memory_type(struct slot slot, cl_mem memory, cl_mem_object_type type, const char *noun)
{
    if (!object_is(memory, OBJECT_MEMORY) || memory->type != type)
        return refuse_argument(slot, CL_INVALID_MEM_OBJECT, "needs %s", noun);
    return validate_context(slot, memory->context);
}

static cl_int set_buffer(struct slot slot, cl_mem buffer)
{
    if (buffer)
        TRY(validate_memory_type(slot, buffer, CL_MEM_OBJECT_BUFFER, "a buffer or NULL"));
    const struct argument_description *argument = slot.description;
    if (buffer && buffer->flags & CL_MEM_IMMUTABLE_EXT && argument->kind == ARGUMENT_GLOBAL &&
        !argument->is_only_read && !(argument->qualifiers & CL_KERNEL_ARG_TYPE_CONST))
        return refuse_argument(slot, CL_INVALID_ARG_VALUE, "may be written, but the buffer is immutable");
    return store_address(slot, 0, (struct kernel_argument){.memory = buffer});
}

static cl_int set_pipe(struct slot slot, cl_mem pipe)
{
    TRY(validate_memory_type(slot, pipe, CL_MEM_OBJECT_PIPE, "a pipe"));
    return store_address(slot, 0, (struct kernel_argument){.memory = pipe});
}

static cl_int set_image(struct slot slot, cl_mem image)
{
    if (!object_is(image, OBJECT_MEMORY) || !image_from(image))
        return refuse_argument(slot, CL_INVALID_MEM_OBJECT, "needs an image");
    if (image->type != slot.description->image_type)
        return refuse_argument(slot, CL_INVALID_MEM_OBJECT, "is an %s, but the image is of another type",
                               slot.description->type_name);
    TRY(validate_context(slot, image->context));
    if (slot.description->access == CL_KERNEL_ARG_ACCESS_READ_ONLY && image->flags & CL_MEM_WRITE_ONLY)
        return refuse_argument(slot, CL_INVALID_ARG_VALUE,
                               "is read_only, but the image is CL_MEM_WRITE_ONLY");
    if (slot.description->access == CL_KERNEL_ARG_ACCESS_WRITE_ONLY && image->flags & CL_MEM_READ_ONLY)
        return refuse_argument(slot, CL_INVALID_ARG_VALUE,
                               "is write_only, but the image is CL_MEM_READ_ONLY");
    if (slot.description->access != CL_KERNEL_ARG_ACCESS_READ_ONLY && image->flags & CL_MEM_IMMUTABLE_EXT)
        return refuse_argument(slot, CL_INVALID_ARG_VALUE, "may be written, but the image is immutable");

    struct image_descriptor descriptor = {0};
    image_describe(image, &descriptor);
    return store(slot, &descriptor, (struct kernel_argument){.memory = image});
}

static cl_int set_sampler(struct slot slot, cl_sampler sampler)
{
    if (!object_is(sampler, OBJECT_SAMPLER))
        return refuse_argument(slot, CL_INVALID_SAMPLER, "needs a sampler");
    TRY(validate_context(slot, sampler->context));
    return store(slot, &sampler->bits, (struct kernel_argument){0});
}

static cl_int set_queue(struct slot slot, cl_command_queue queue)
{
    if (!object_is(queue, OBJECT_QUEUE) || !(queue->properties & CL_QUEUE_ON_DEVICE))
        return refuse_argument(slot, CL_INVALID_DEVICE_QUEUE, "needs a queue on the device");
    TRY(validate_context(slot, queue->context));
    return store_address(slot, (uintptr_t)queue, (struct kernel_argument){0});
}

cl_int set_kernel_argument(cl_kernel kernel, cl_uint arg_index, size_t arg_size, const void *arg_value)
{
    struct slot slot;
    TRY(find_slot(kernel, arg_index, &slot));
    if (slot.description->kind == ARGUMENT_VALUE)
        return set_value(slot, arg_size, arg_value);
    if (slot.description->kind == ARGUMENT_LOCAL)
        return set_local(slot, arg_size, arg_value);

    void *handle = NULL;
    TRY(read_handle(slot, arg_size, arg_value, &handle));
    switch (slot.description->kind) {
    case ARGUMENT_IMAGE:   return set_image(slot, handle);
    case ARGUMENT_SAMPLER: return set_sampler(slot, handle);
    case ARGUMENT_PIPE:    return set_pipe(slot, handle);
    case ARGUMENT_QUEUE:   return set_queue(slot, handle);
    default:               return set_buffer(slot, handle);
    }
}

cl_int clSetKernelArg(cl_kernel kernel, cl_uint arg_index, size_t arg_size, const void *arg_value)
{
    API_ENTRY();
    return set_kernel_argument(kernel, arg_index, arg_size, arg_value);
}

static cl_int validate_has_svm(cl_context context, cl_device_svm_capabilities wanted)
{
    for (cl_uint i = 0; i < context->device_count; i++)
        if (device_capabilities(context->devices[i])->svm & wanted)
            return CL_SUCCESS;
    return refuse(context, CL_INVALID_OPERATION,
                  "no device of the context has that kind of shared virtual memory");
}

/* Sets an argument to an address. `error` is returned if it is not a pointer to global or constant memory. */
static cl_int set_address(struct slot slot, uint64_t address, cl_int error)
{
    if (slot.description->kind != ARGUMENT_GLOBAL && slot.description->kind != ARGUMENT_CONSTANT)
        return refuse_argument(slot, error, "is not a pointer to global or constant memory");
    return store_address(slot, address, (struct kernel_argument){.is_address = address != 0});
}

cl_int set_kernel_svm_argument(cl_kernel kernel, cl_uint arg_index, const void *arg_value)
{
    struct slot slot;
    TRY(find_slot(kernel, arg_index, &slot));
    TRY(validate_has_svm(kernel->context, CL_DEVICE_SVM_COARSE_GRAIN_BUFFER));
    TRY(set_address(slot, (uintptr_t)arg_value, CL_INVALID_ARG_VALUE));
    kernel->arguments[arg_index].is_svm = arg_value;
    return CL_SUCCESS;
}

cl_int clSetKernelArgSVMPointer(cl_kernel kernel, cl_uint arg_index, const void *arg_value)
{
    API_ENTRY();
    return set_kernel_svm_argument(kernel, arg_index, arg_value);
}

cl_int clSetKernelArgMemPointerINTEL(cl_kernel kernel, cl_uint arg_index, const void *arg_value)
{
    API_ENTRY();
    struct slot slot;
    TRY(find_slot(kernel, arg_index, &slot));
    TRY(validate_context_feature(kernel->context, FEATURE_USM, "unified shared memory"));
    return set_address(slot, (uintptr_t)arg_value, CL_INVALID_ARG_VALUE);
}

cl_int clSetKernelArgDevicePointerEXT(cl_kernel kernel, cl_uint arg_index, cl_ulong arg_value)
{
    API_ENTRY();
    struct slot slot;
    TRY(find_slot(kernel, arg_index, &slot));
    return set_address(slot, arg_value, CL_INVALID_ARG_INDEX);
}

/* ---- Execution information ---- */

/* These settings list the memory that a kernel reaches through pointers. Only buffers ever need to migrate,
 * so the other lists are validated and not kept. */

static cl_int validate_pointer_list(cl_kernel kernel, size_t size, const void *value)
{
    if (size % sizeof(void *) || (size && !value))
        return refuse(kernel->context, CL_INVALID_VALUE, "param_value is not a list of pointers");
    return CL_SUCCESS;
}

static cl_int read_switch(cl_kernel kernel, size_t size, const void *value, cl_bool *is_on)
{
    if (size != sizeof *is_on || !value)
        return refuse(kernel->context, CL_INVALID_VALUE, "param_value is not a cl_bool");
    memcpy(is_on, value, size);
    return CL_SUCCESS;
}

static cl_int set_device_pointers(cl_kernel kernel, size_t size, const void *value)
{
    TRY(validate_pointer_list(kernel, size, value));
    struct bytes list = {0};
    if (size)
        bytes_append(&list, value, size);
    if (list.failed)
        return refuse_no_memory(kernel->context);
    bytes_free(&kernel->device_pointers);
    kernel->device_pointers = list;
    return CL_SUCCESS;
}

cl_int set_kernel_exec_info(cl_kernel kernel, cl_kernel_exec_info param_name, size_t param_value_size,
                            const void *param_value)
{
    TRY(validate_object(kernel, OBJECT_KERNEL));

    cl_bool is_on = CL_FALSE;
    switch (param_name) {
    case CL_KERNEL_EXEC_INFO_SVM_PTRS:
        TRY(validate_has_svm(kernel->context, CL_DEVICE_SVM_COARSE_GRAIN_BUFFER));
        return validate_pointer_list(kernel, param_value_size, param_value);
    case CL_KERNEL_EXEC_INFO_SVM_FINE_GRAIN_SYSTEM:
        TRY(read_switch(kernel, param_value_size, param_value, &is_on));
        return is_on ? validate_has_svm(kernel->context, CL_DEVICE_SVM_FINE_GRAIN_SYSTEM) : CL_SUCCESS;
    case CL_KERNEL_EXEC_INFO_USM_PTRS_INTEL:
        TRY(validate_context_feature(kernel->context, FEATURE_USM, "unified shared memory"));
        return validate_pointer_list(kernel, param_value_size, param_value);
    case CL_KERNEL_EXEC_INFO_INDIRECT_HOST_ACCESS_INTEL:
    case CL_KERNEL_EXEC_INFO_INDIRECT_DEVICE_ACCESS_INTEL:
    case CL_KERNEL_EXEC_INFO_INDIRECT_SHARED_ACCESS_INTEL:
        TRY(validate_context_feature(kernel->context, FEATURE_USM, "unified shared memory"));
        return read_switch(kernel, param_value_size, param_value, &is_on);
    case CL_KERNEL_EXEC_INFO_DEVICE_PTRS_EXT:
        return set_device_pointers(kernel, param_value_size, param_value);
    default: return refuse(kernel->context, CL_INVALID_VALUE, "param_name 0x%x is unknown", param_name);
    }
}

cl_int clSetKernelExecInfo(cl_kernel kernel, cl_kernel_exec_info param_name, size_t param_value_size,
                           const void *param_value)
{
    API_ENTRY();
    return set_kernel_exec_info(kernel, param_name, param_value_size, param_value);
}
