/* Reads a pipeline's statistics and machine code through VK_KHR_pipeline_executable_properties. */
#include "devices/vulkan/code/explain.h"

#include "compiler/explanation.h"
#include "devices/common/grid.h"
#include "devices/vulkan/code/shader.h"

#include <inttypes.h>
#include <stdlib.h>
#include <strings.h>

enum { MAX_STATISTICS = 64, MAX_REPRESENTATIONS = 16, USUAL_GROUP_SIZE = 256 };

/* The oldest headers that Weft builds with lack this VkDriverId. */
enum { DRIVER_ID_HONEYKRISP = 26 };

enum meaning {
    REGISTERS,
    HALF_REGISTERS,   /* of 16 bits */
    VECTOR_REGISTERS, /* of four words */
    SPILLED_REGISTERS,
    SCRATCH_SIZE, /* The bytes of a work-item's variables and spills together. */
    RESIDENT_SUB_GROUPS_PER_SIMD,
};

/* Each driver names its statistics in its own way. */
static const struct {
    uint32_t driver;
    const char *name;
    enum meaning meaning;
} known_statistics[] = {
    {VK_DRIVER_ID_NVIDIA_PROPRIETARY, "Register Count", REGISTERS},
    {VK_DRIVER_ID_NVIDIA_PROPRIETARY, "Local Memory Size", SCRATCH_SIZE},
    {VK_DRIVER_ID_MESA_RADV, "VGPRs", REGISTERS},
    {VK_DRIVER_ID_MESA_RADV, "Spilled VGPRs", SPILLED_REGISTERS},
    {VK_DRIVER_ID_MESA_RADV, "Subgroups per SIMD", RESIDENT_SUB_GROUPS_PER_SIMD},
    {VK_DRIVER_ID_MESA_NVK, "Number of GPRs", REGISTERS},
    {VK_DRIVER_ID_MESA_NVK, "SLM size", SCRATCH_SIZE},
    {VK_DRIVER_ID_MESA_TURNIP, "Registers used", VECTOR_REGISTERS},
    {DRIVER_ID_HONEYKRISP, "GPRs", HALF_REGISTERS},
    {DRIVER_ID_HONEYKRISP, "Scratch", SCRATCH_SIZE},
};

static void apply(const struct adapter *adapter, enum meaning meaning, uint32_t value,
                  struct code_resources *resources)
{
    const struct physical_device *physical = &adapter->physical;
    switch (meaning) {
    case REGISTERS:         resources->registers = value; break;
    case HALF_REGISTERS:    resources->registers = divide_up(value, 2); break;
    case VECTOR_REGISTERS:  resources->registers = 4 * value; break;
    case SPILLED_REGISTERS: resources->spilled_size = value * sizeof(uint32_t); break;
    case SCRATCH_SIZE:      resources->spilled_size = value - MIN(value, resources->private_size); break;
    case RESIDENT_SUB_GROUPS_PER_SIMD:
        value *= physical->properties.amd_cores.simdPerComputeUnit;
        resources->most_resident_threads = adapter->compute_unit_threads;
        resources->resident_threads =
            MIN(value * physical->properties.v11.subgroupSize, adapter->compute_unit_threads);
        break;
    }
}

static void print_statistic(const VkPipelineExecutableStatisticKHR *statistic, struct bytes *text)
{
    const VkPipelineExecutableStatisticValueKHR *value = &statistic->value;
    bytes_print(text, "; %s: ", statistic->name);
    if (statistic->format == VK_PIPELINE_EXECUTABLE_STATISTIC_FORMAT_FLOAT64_KHR)
        bytes_print(text, "%g\n", value->f64);
    else if (statistic->format == VK_PIPELINE_EXECUTABLE_STATISTIC_FORMAT_BOOL32_KHR)
        bytes_print(text, "%s\n", value->b32 ? "yes" : "no");
    else
        bytes_print(text, "%" PRId64 "\n", value->i64);
}

static void read_statistics(const struct adapter *adapter, const VkPipelineExecutableInfoKHR *executable,
                            struct code_resources *resources, struct bytes *text)
{
    VkPipelineExecutableStatisticKHR statistics[MAX_STATISTICS];
    uint32_t count = COUNT_OF(statistics);
    for (uint32_t i = 0; i < count; i++)
        statistics[i] =
            (VkPipelineExecutableStatisticKHR){.sType = VK_STRUCTURE_TYPE_PIPELINE_EXECUTABLE_STATISTIC_KHR};
    if (vk.GetPipelineExecutableStatisticsKHR(adapter->handle, executable, &count, statistics) < 0)
        return;

    bytes_print(text, "\n; Statistics of %s\n", adapter->physical.properties.v12.driverName);
    for (uint32_t i = 0; i < count; i++) {
        print_statistic(&statistics[i], text);
        for (size_t known = 0; known < COUNT_OF(known_statistics); known++)
            if (known_statistics[known].driver == adapter->physical.properties.v12.driverID &&
                !strcasecmp(known_statistics[known].name, statistics[i].name))
                apply(adapter, known_statistics[known].meaning, statistics[i].value.u64, resources);
    }
}

/* Appends the driver's last form of the code, which is its machine code if it shows that. */
static void read_machine_code(const struct adapter *adapter, const VkPipelineExecutableInfoKHR *executable,
                              struct bytes *text)
{
    VkPipelineExecutableInternalRepresentationKHR forms[MAX_REPRESENTATIONS];
    uint32_t count = COUNT_OF(forms);
    for (uint32_t i = 0; i < count; i++)
        forms[i] = (VkPipelineExecutableInternalRepresentationKHR){
            .sType = VK_STRUCTURE_TYPE_PIPELINE_EXECUTABLE_INTERNAL_REPRESENTATION_KHR};
    if (vk.GetPipelineExecutableInternalRepresentationsKHR(adapter->handle, executable, &count, forms) < 0 ||
        !count || !forms[count - 1].isText)
        return;
    VkPipelineExecutableInternalRepresentationKHR *last = &forms[count - 1];
    last->pData = calloc(last->dataSize + 1, 1);
    if (last->pData &&
        !vk.GetPipelineExecutableInternalRepresentationsKHR(adapter->handle, executable, &count, forms))
        bytes_print(text, "\n; %s\n%s\n", last->name, (const char *)last->pData);
    free(last->pData);
}

static VkResult describe_pipeline(struct adapter *adapter, const struct pipeline_source *source,
                                  struct code_resources *resources, struct bytes *text)
{
    VkPipelineExecutableInfoKHR executable = {.sType = VK_STRUCTURE_TYPE_PIPELINE_EXECUTABLE_INFO_KHR};
    VK_TRY(pipeline_create(adapter, source, &executable.pipeline));
    uint32_t count = 0;
    VkPipelineInfoKHR pipeline = {VK_STRUCTURE_TYPE_PIPELINE_INFO_KHR, .pipeline = executable.pipeline};
    if (source->keeps_statistics &&
        !vk.GetPipelineExecutablePropertiesKHR(adapter->handle, &pipeline, &count, NULL) && count) {
        read_statistics(adapter, &executable, resources, text);
        read_machine_code(adapter, &executable, text);
    }
    vk.DestroyPipeline(adapter->handle, executable.pipeline, NULL);
    return VK_SUCCESS;
}

static VkResult describe_code(struct adapter *adapter, const struct specialization *specialization,
                              const struct kernel_code *code, struct code_resources *resources,
                              struct bytes *text)
{
    const struct vulkan_facts *facts = vulkan_facts(&code->facts);
    struct pipeline_source source = {
        code->image.data,
        facts->module_size,
        KERNEL_ENTRY_NAME,
        {{MIN(USUAL_GROUP_SIZE, adapter->device.capabilities.target.max_group_size), 1, 1}, 0},
        .needs_sub_group_size = facts->needs_sub_group_size,
        .keeps_statistics = adapter->physical.features.statistics.pipelineExecutableInfo};
    for (unsigned d = 0; d < 3 && specialization->local_size[0]; d++)
        source.shape.local_size[d] = specialization->local_size[d];
    resources->group_size = grid_thread_count(source.shape.local_size);
    resources->private_size = code->facts.private_size;

    VK_TRY(adapter_enter(adapter));
    VkResult result = describe_pipeline(adapter, &source, resources, text);
    adapter_leave();
    return result;
}

enum device_status vulkan_explain(struct device *device, struct explain_query query,
                                  struct explanation *explanation, struct code_resources *resources,
                                  struct bytes *log)
{
    struct kernel_code code = {0};
    enum device_status status = device_status_from_compiler(
        compiler_explain(query.module, query.kernel, &query.specialization, explanation, &code, log));
    if (status == DEVICE_OK && !grid_code_fits(device, query.kernel, &code.facts, log))
        status = DEVICE_NO_RESOURCES;
    if (status == DEVICE_OK)
        status = shader_report(query.kernel,
                               describe_code(adapter_of(device), &query.specialization, &code, resources,
                                             &explanation->assembly),
                               log);
    bytes_free(&code.image);
    return status;
}
