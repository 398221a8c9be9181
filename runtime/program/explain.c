/* Implements clExplainKernelWEFT. The kernel has no argument values yet, so it is compiled for a typical
 * launch: buffers that do not overlap, a round range with no offset, and images of four floats. */
#include "runtime/program/explain.h"

#include "compiler/explanation.h"
#include "runtime/core/error.h"
#include "runtime/memory/image_format.h"

#include <stdlib.h>

_Static_assert(REMARK_UNIFORM_ACCESS == CL_REMARK_UNIFORM_ACCESS_WEFT &&
                   REMARK_LANE_BY_LANE == CL_REMARK_LANE_BY_LANE_WEFT,
               "the kinds of remarks are public");

static void assume_arguments(const struct kernel_description *kernel, struct specialization *shape)
{
    for (uint32_t i = 0; i < kernel->argument_count; i++) {
        enum argument_kind kind = kernel->arguments[i].kind;
        if ((kind == ARGUMENT_GLOBAL || kind == ARGUMENT_CONSTANT || kind == ARGUMENT_IMAGE) &&
            i < MAX_EXCLUSIVE_ARGUMENTS)
            shape->exclusive_arguments |= (uint64_t)1 << i;
        if (kind == ARGUMENT_IMAGE && shape->constant_count < SPECIALIZATION_MAX_CONSTANTS)
            shape->constants[shape->constant_count++] = (struct block_constant){
                kernel->arguments[i].offset + offsetof(struct image_descriptor, format), sizeof(uint32_t),
                image_format_code((cl_image_format){CL_RGBA, CL_FLOAT})};
    }
}

static struct specialization typical_launch(const struct kernel_instance *instance,
                                            const struct explain_request *request)
{
    const struct kernel_description *kernel = instance->description;
    struct specialization shape = {
        .zero_offset = true, .one_sub_range = true, .small_ids = true, .aligned_pointers = true};

    assume_arguments(kernel, &shape);
    for (unsigned d = 0; d < 3; d++)
        shape.local_size[d] = request->local_size ? request->local_size[d] : kernel->required_local_size[d];
    return shape;
}

static cl_int deliver(cl_context context, const struct explanation *found, cl_explanation_weft *answer,
                      const struct explain_request *request)
{
    const struct remark *remarks = (const struct remark *)found->remarks.data;
    size_t count = found->remarks.size / sizeof *remarks;
    cl_remark_weft *shown = calloc(count + 1, sizeof *shown);

    if (!shown || found->remarks.failed || found->files.failed || found->ir.failed ||
        found->assembly.failed) {
        free(shown);
        return refuse_no_memory(context);
    }
    for (size_t i = 0; i < count; i++)
        shown[i] = (cl_remark_weft){found->files.data + remarks[i].file,
                                    remarks[i].line,
                                    remarks[i].column,
                                    remarks[i].kind,
                                    remarks[i].is_store,
                                    remarks[i].stride};
    answer->remarks = shown;
    answer->remark_count = count;
    answer->ir = bytes_text(&found->ir);
    answer->assembly = bytes_text(&found->assembly);
    request->receive(answer, request->user_data);
    free(shown);
    return CL_SUCCESS;
}

cl_int explain_kernel(const struct kernel_instance *instance, struct explain_request request)
{
    const struct executable *executable = instance->executable;
    const struct kernel_description *kernel = instance->description;
    struct device *backend = executable->device->backend;
    struct explain_query query = {executable->module, kernel, typical_launch(instance, &request),
                                  request.width};
    struct code_resources resources = {0};
    struct explanation found = {0};
    struct bytes log = {0};

    enum device_status status = backend->functions->explain(backend, query, &found, &resources, &log);
    cl_explanation_weft answer = {
        .local_size = kernel->static_local_size,
        .private_size = resources.private_size,
        .width = resources.width,
        .lane_dimension = resources.lane_dimension,
        .registers = resources.registers,
        .spilled_size = resources.spilled_size,
        .group_size = resources.group_size,
        .resident_items = resources.resident_threads,
        .most_resident_items = resources.most_resident_threads,
    };
    cl_int error = report_device_log(executable->context, status, &log);
    if (error == CL_SUCCESS)
        error = deliver(executable->context, &found, &answer, &request);
    explanation_free(&found);
    return error;
}
