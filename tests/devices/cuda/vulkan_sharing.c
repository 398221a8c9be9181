/* A Vulkan program and a kernel share a buffer and two semaphores. This needs NVIDIA's own Vulkan driver. */
#include "support/objects.h"

#include <dlfcn.h>
#include <vulkan/vulkan_core.h>

/* The buffer is large so that a missing wait shows. */
enum { WORDS = 16 << 20, SIZE = WORDS * sizeof(cl_uint), ROUNDS = 12 };

static void *loader;

#define VK(name) ((PFN_vk##name)dlsym(loader, "vk" #name))
#define VK_EXTENSION(program, name) ((PFN_vk##name)VK(GetDeviceProcAddr)((program)->device, "vk" #name))
#define assert_vk(call) assert_int_equal(call, VK_SUCCESS)

struct program {
    VkInstance instance;
    VkPhysicalDevice physical;
    VkDevice device;
    VkQueue queue;
    VkCommandPool pool;
};

struct buffer {
    VkBuffer handle;
    VkDeviceMemory memory;
};

static VkPhysicalDevice find_same_gpu(VkInstance instance, cl_device_id device)
{
    cl_uchar uuid[CL_UUID_SIZE_KHR];
    assert_ok(clGetDeviceInfo(device, CL_DEVICE_UUID_KHR, sizeof uuid, uuid, NULL));
    VkPhysicalDevice all[32];
    uint32_t count = COUNT_OF(all);
    assert_vk(VK(EnumeratePhysicalDevices)(instance, &count, all));
    for (uint32_t i = 0; i < count; i++) {
        VkPhysicalDeviceIDProperties ids = {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_ID_PROPERTIES, .pNext = NULL};
        VK(GetPhysicalDeviceProperties2)(
            all[i],
            &(VkPhysicalDeviceProperties2){VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2, .pNext = &ids});
        if (!memcmp(ids.deviceUUID, uuid, sizeof uuid))
            return all[i];
    }
    return NULL;
}

static struct program start_vulkan(cl_device_id device)
{
    struct program program = {0};
    VkApplicationInfo application = {VK_STRUCTURE_TYPE_APPLICATION_INFO, .apiVersion = VK_API_VERSION_1_2};
    VkInstanceCreateInfo instance = {VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
                                     .pApplicationInfo = &application};
    loader = dlopen("libvulkan.so.1", RTLD_LAZY);
    if (!loader || VK(CreateInstance)(&instance, NULL, &program.instance))
        skip();
    program.physical = find_same_gpu(program.instance, device);
    assert_non_null(program.physical);

    const char *extensions[] = {"VK_KHR_external_memory_fd", "VK_KHR_external_semaphore_fd"};
    VkDeviceQueueCreateInfo queue = {VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO, .queueCount = 1,
                                     .pQueuePriorities = &(float){1}};
    VkDeviceCreateInfo logical = {VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO, .queueCreateInfoCount = 1,
                                  .pQueueCreateInfos = &queue, .enabledExtensionCount = COUNT_OF(extensions),
                                  .ppEnabledExtensionNames = extensions};
    assert_vk(VK(CreateDevice)(program.physical, &logical, NULL, &program.device));
    VK(GetDeviceQueue)(program.device, 0, 0, &program.queue);
    VkCommandPoolCreateInfo pool = {VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO, .queueFamilyIndex = 0};
    assert_vk(VK(CreateCommandPool)(program.device, &pool, NULL, &program.pool));
    return program;
}

/* An exported buffer is in the GPU's memory, and any other in the host's. */
static struct buffer make_vulkan_buffer(const struct program *program, bool is_exported)
{
    VkExternalMemoryBufferCreateInfo external = {VK_STRUCTURE_TYPE_EXTERNAL_MEMORY_BUFFER_CREATE_INFO,
                                                 .handleTypes = VK_EXTERNAL_MEMORY_HANDLE_TYPE_OPAQUE_FD_BIT};
    VkBufferCreateInfo creation = {
        VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO, is_exported ? &external : NULL, .size = SIZE,
        .usage = VK_BUFFER_USAGE_TRANSFER_SRC_BIT | VK_BUFFER_USAGE_TRANSFER_DST_BIT};
    struct buffer buffer;
    assert_vk(VK(CreateBuffer)(program->device, &creation, NULL, &buffer.handle));

    VkMemoryRequirements needs;
    VkPhysicalDeviceMemoryProperties memory;
    VK(GetBufferMemoryRequirements)(program->device, buffer.handle, &needs);
    VK(GetPhysicalDeviceMemoryProperties)(program->physical, &memory);
    VkMemoryPropertyFlags wanted =
        is_exported ? VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT
                    : VK_MEMORY_PROPERTY_HOST_COHERENT_BIT | VK_MEMORY_PROPERTY_HOST_CACHED_BIT;
    uint32_t type = 0;
    while (!(needs.memoryTypeBits >> type & 1) || (memory.memoryTypes[type].propertyFlags & wanted) != wanted)
        assert_true(++type < memory.memoryTypeCount);
    VkExportMemoryAllocateInfo export = {VK_STRUCTURE_TYPE_EXPORT_MEMORY_ALLOCATE_INFO, NULL,
                                         external.handleTypes};
    VkMemoryAllocateInfo allocation = {VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, is_exported ? &export : NULL,
                                       needs.size, type};
    assert_vk(VK(AllocateMemory)(program->device, &allocation, NULL, &buffer.memory));
    assert_vk(VK(BindBufferMemory)(program->device, buffer.handle, buffer.memory, 0));
    return buffer;
}

static cl_mem import_buffer(struct fixture *fixture, const struct program *program, struct buffer buffer,
                            size_t size)
{
    VkMemoryGetFdInfoKHR request = {VK_STRUCTURE_TYPE_MEMORY_GET_FD_INFO_KHR, NULL, buffer.memory,
                                    VK_EXTERNAL_MEMORY_HANDLE_TYPE_OPAQUE_FD_BIT};
    int descriptor;
    assert_vk(VK_EXTENSION(program, GetMemoryFdKHR)(program->device, &request, &descriptor));
    cl_mem_properties properties[] = {CL_EXTERNAL_MEMORY_HANDLE_OPAQUE_FD_KHR, descriptor, 0};
    return own_memory(fixture,
                      clCreateBufferWithProperties(fixture->context, properties, 0, size, NULL, NULL));
}

static cl_semaphore_khr share_semaphore(struct fixture *fixture, const struct program *program,
                                        VkSemaphore *semaphore)
{
    VkExportSemaphoreCreateInfo export = {VK_STRUCTURE_TYPE_EXPORT_SEMAPHORE_CREATE_INFO, NULL,
                                          VK_EXTERNAL_SEMAPHORE_HANDLE_TYPE_OPAQUE_FD_BIT};
    VkSemaphoreCreateInfo creation = {VK_STRUCTURE_TYPE_SEMAPHORE_CREATE_INFO, &export, 0};
    assert_vk(VK(CreateSemaphore)(program->device, &creation, NULL, semaphore));
    VkSemaphoreGetFdInfoKHR request = {VK_STRUCTURE_TYPE_SEMAPHORE_GET_FD_INFO_KHR, NULL, *semaphore,
                                       VK_EXTERNAL_SEMAPHORE_HANDLE_TYPE_OPAQUE_FD_BIT};
    int descriptor;
    assert_vk(VK_EXTENSION(program, GetSemaphoreFdKHR)(program->device, &request, &descriptor));
    cl_semaphore_properties_khr properties[] = {CL_SEMAPHORE_TYPE_KHR, CL_SEMAPHORE_TYPE_BINARY_KHR,
                                                CL_SEMAPHORE_HANDLE_OPAQUE_FD_KHR, descriptor, 0};
    cl_semaphore_khr imported =
        EXTENSION(fixture, clCreateSemaphoreWithPropertiesKHR)(fixture->context, properties, NULL);
    assert_non_null(imported);
    return imported;
}

static VkCommandBuffer begin_commands(const struct program *program)
{
    VkCommandBufferAllocateInfo allocation = {VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO,
                                              .commandPool = program->pool, .commandBufferCount = 1};
    VkCommandBuffer commands;
    assert_vk(VK(AllocateCommandBuffers)(program->device, &allocation, &commands));
    assert_vk(VK(BeginCommandBuffer)(
        commands, &(VkCommandBufferBeginInfo){VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO, .flags = 0}));
    return commands;
}

/* One of the semaphores is NULL. */
static void submit(const struct program *program, VkCommandBuffer commands, VkSemaphore awaited,
                   VkSemaphore signalled)
{
    assert_vk(VK(EndCommandBuffer)(commands));
    VkSubmitInfo submission = {VK_STRUCTURE_TYPE_SUBMIT_INFO,
                               .waitSemaphoreCount = awaited != NULL,
                               .pWaitSemaphores = &awaited,
                               .pWaitDstStageMask = &(VkPipelineStageFlags){VK_PIPELINE_STAGE_TRANSFER_BIT},
                               .commandBufferCount = 1,
                               .pCommandBuffers = &commands,
                               .signalSemaphoreCount = signalled != NULL,
                               .pSignalSemaphores = &signalled};
    assert_vk(VK(QueueSubmit)(program->queue, 1, &submission, NULL));
}

/* In each round Vulkan fills the buffer, the kernel changes it, and Vulkan copies it to the host. */
static void kernel_runs_between_two_submissions(void **state)
{
    struct fixture *fixture = *state;
    cl_command_queue queue = fixture->queue;
    struct program program = start_vulkan(fixture->device);
    struct buffer shared = make_vulkan_buffer(&program, true), result = make_vulkan_buffer(&program, false);
    const cl_uint *words;
    assert_vk(VK(MapMemory)(program.device, result.memory, 0, SIZE, 0, (void **)&words));
    VkSemaphore filled, changed;
    cl_semaphore_khr filled_here = share_semaphore(fixture, &program, &filled);
    cl_semaphore_khr changed_here = share_semaphore(fixture, &program, &changed);
    cl_mem buffer = import_buffer(fixture, &program, shared, SIZE);
    cl_kernel kernel = SET_ARGUMENTS(build_kernel(fixture, SOURCE(kernel void k(global uint * words) {
                                                      words[get_global_id(0)] =
                                                          3 * words[get_global_id(0)] + get_global_id(0);
                                                  }),
                                                  NULL),
                                     ARG(buffer));

    for (cl_uint round = 1; round <= ROUNDS; round++) {
        VkCommandBuffer commands = begin_commands(&program);
        VK(CmdFillBuffer)(commands, shared.handle, 0, SIZE, round);
        submit(&program, commands, NULL, filled);
        assert_ok(EXTENSION(fixture, clEnqueueWaitSemaphoresKHR)(queue, 1, &filled_here, NULL, NO_EVENTS));
        assert_ok(EXTENSION(fixture, clEnqueueAcquireExternalMemObjectsKHR)(queue, 1, &buffer, NO_EVENTS));
        assert_ok(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &(size_t){WORDS}, NULL, NO_EVENTS));
        assert_ok(EXTENSION(fixture, clEnqueueReleaseExternalMemObjectsKHR)(queue, 1, &buffer, NO_EVENTS));
        assert_ok(EXTENSION(fixture, clEnqueueSignalSemaphoresKHR)(queue, 1, &changed_here, NULL, NO_EVENTS));
        commands = begin_commands(&program);
        VK(CmdCopyBuffer)(commands, shared.handle, result.handle, 1, &(VkBufferCopy){.size = SIZE});
        submit(&program, commands, changed, NULL);
        assert_vk(VK(QueueWaitIdle)(program.queue));
        cl_uint right = 0;
        while (right < WORDS && words[right] == 3 * round + right)
            right++;
        assert_int_equal(right, WORDS);
    }

    cl_mem smaller = import_buffer(fixture, &program, shared, sizeof(cl_uint[2]));
    assert_ok(EXTENSION(fixture, clEnqueueAcquireExternalMemObjectsKHR)(queue, 1, &smaller, NO_EVENTS));
    assert_buffer(fixture, smaller, words, 2);
    assert_ok(EXTENSION(fixture, clReleaseSemaphoreKHR)(filled_here));
    assert_ok(EXTENSION(fixture, clReleaseSemaphoreKHR)(changed_here));
}

int main(int argc, char **argv)
{
    return RUN_TESTS(argc, argv, ON_GPU_WITH(kernel_runs_between_two_submissions, NEEDS_CUDA));
}
