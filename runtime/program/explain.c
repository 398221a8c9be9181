/* Implements cl_weft_explain. A kernel object has no argument values yet, so it is compiled for a typical
 * launch: buffers that do not overlap, a round range with no offset, and images of four floats. A saved
 * variant is compiled as it ran. */
#include "runtime/program/explain.h"

#include "compiler/explanation.h"
#include "runtime/core/error.h"
#include "runtime/memory/image_format.h"

#include <stdlib.h>
#include <string.h>

_Static_assert(REMARK_UNIFORM_ACCESS == CL_REMARK_UNIFORM_ACCESS_WEFT &&
                   REMARK_LANE_BY_LANE == CL_REMARK_LANE_BY_LANE_WEFT &&
                   REMARK_KIND_COUNT == CL_REMARK_KIND_COUNT_WEFT,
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

static struct specialization typical_launch(const struct kernel_description *kernel,
                                            const struct explain_request *request)
{
    struct specialization shape = {
        .zero_offset = true, .one_sub_range = true, .small_ids = true, .aligned_pointers = true};

    assume_arguments(kernel, &shape);
    for (unsigned d = 0; d < 3; d++)
        shape.local_size[d] = request->local_size ? request->local_size[d] : kernel->required_local_size[d];
    return shape;
}

static bool is_complete(const struct explanation *found)
{
    return !found->remarks.failed && !found->files.failed && !found->width_reason.failed &&
           !found->ir.failed && !found->assembly.failed;
}

static cl_int deliver(cl_context context, const struct explanation *found, cl_explanation_weft *answer,
                      const struct explain_request *request)
{
    const struct remark *remarks = (const struct remark *)found->remarks.data;
    size_t count = found->remarks.size / sizeof *remarks;
    cl_remark_weft *shown = calloc(count + 1, sizeof *shown);
    const char **sources = (const char **)calloc(count + 1, sizeof *sources);
    bool has_memory = shown && sources && is_complete(found);

    for (size_t i = 0; has_memory && i < count; i++) {
        const char *file = found->files.data + remarks[i].file;
        shown[i] = (cl_remark_weft){file,
                                    remarks[i].line,
                                    remarks[i].column,
                                    remarks[i].kind,
                                    remarks[i].is_store,
                                    remarks[i].stride};
        sources[i] = file + strlen(file) + 1;
    }
    answer->remarks = shown;
    answer->remark_count = count;
    answer->remark_totals = found->totals;
    answer->remark_sources = sources;
    answer->width_reason = bytes_text(&found->width_reason);
    answer->ir = bytes_text(&found->ir);
    answer->assembly = bytes_text(&found->assembly);
    if (has_memory)
        request->receive(answer, request->user_data);
    free(shown);
    free((void *)sources);
    return has_memory ? CL_SUCCESS : refuse_no_memory(context);
}

static cl_int answer_query(cl_context context, struct device *backend, struct explain_query query,
                           const struct explain_request *request)
{
    struct code_resources resources = {0};
    struct explanation found = {0};
    struct bytes log = {0};

    enum device_status status = backend->functions->explain(backend, query, &found, &resources, &log);
    cl_explanation_weft answer = {
        .local_size = query.kernel->static_local_size,
        .private_size = resources.private_size,
        .width = resources.width,
        .lane_dimension = resources.lane_dimension,
        .registers = resources.registers,
        .spilled_size = resources.spilled_size,
        .group_size = resources.group_size,
        .resident_items = resources.resident_threads,
        .most_resident_items = resources.most_resident_threads,
    };
    cl_int error = report_device_log(context, status, &log);
    if (error == CL_SUCCESS)
        error = deliver(context, &found, &answer, request);
    explanation_free(&found);
    return error;
}

cl_int explain_kernel(const struct kernel_instance *instance, struct explain_request request)
{
    const struct executable *executable = instance->executable;
    struct explain_query query = {executable->module, instance->description,
                                  typical_launch(instance->description, &request), request.width, false};
    return answer_query(executable->context, executable->device->backend, query, &request);
}

/* The query for a saved variant at another width keeps what the run knew of the arguments' values. */
static struct explain_query query_for(const struct saved_variant *saved,
                                      const struct explain_request *request)
{
    if (!request->width)
        return (struct explain_query){saved->module, saved->kernel, saved->specialization, 0, true};

    struct specialization shape = typical_launch(saved->kernel, request);
    shape.exclusive_arguments = saved->specialization.exclusive_arguments;
    shape.constant_count = 0;
    for (uint32_t i = 0; i < saved->specialization.constant_count; i++)
        if (saved->specialization.constants[i].offset >= sizeof(struct launch_header))
            shape.constants[shape.constant_count++] = saved->specialization.constants[i];
    return (struct explain_query){saved->module, saved->kernel, shape, request->width, false};
}

cl_int explain_saved_variant(cl_context context, cl_device_id device, const char *path,
                             struct explain_request request)
{
    struct device *backend = device->root->backend;
    struct saved_variant saved;
    struct bytes log = {0};

    enum compiler_status status = compiler_load_variant(&backend->capabilities.target, path, &saved, &log);
    cl_int error = status == COMPILER_OK          ? CL_SUCCESS
                   : status == COMPILER_NO_MEMORY ? refuse_no_memory(context)
                                                  : refuse(context, CL_INVALID_VALUE, "%s", bytes_text(&log));
    bytes_free(&log);
    TRY(error);

    bool is_portable =
        request.width && backend->capabilities.runs_on_host_cores && !saved.kernel->has_assembly;
    if (saved.is_for_other_target && !is_portable)
        error = refuse(context, CL_INVALID_DEVICE, "kernel '%s' was saved for another kind of device",
                       saved.kernel->name);
    else
        error = answer_query(context, backend, query_for(&saved, &request), &request);
    module_release(saved.module);
    return error;
}
