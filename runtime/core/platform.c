/* The platform, and the list of its devices. */
#include "runtime/core/platform.h"

#include "base/settings.h"
#include "runtime/command/compile_queue.h"
#include "runtime/command/graph.h"
#include "runtime/core/block_cache.h"

#include <pthread.h>

static struct _cl_platform_id platform;
static struct _cl_device_id root_devices[MAX_DEVICES];

static void reset_after_fork(void)
{
    graph_reset_after_fork();
    object_reset_after_fork();
    block_cache_reset_after_fork();
    helper_thread_reset_after_fork();
    compile_queue_reset_after_fork();
}

static void create_platform(void)
{
    object_init(&platform.object, OBJECT_PLATFORM, NULL);
}

cl_platform_id platform_get(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, create_platform);
    return &platform;
}

static void add_device(struct device *backend, cl_device_type type)
{
    cl_device_id device = &root_devices[platform.device_count];
    platform.devices[platform.device_count++] = device;

    object_init(&device->object, OBJECT_DEVICE, NULL);
    device->backend = backend;
    device->type = type;
    device->root = device;
    device->memory_node = backend->capabilities.uses_host_memory ? HOST_MEMORY_NODE : platform.device_count;
    platform.memory_node_owners[device->memory_node] = device;
}

static void find_devices(void)
{
    pthread_atfork(NULL, NULL, reset_after_fork);

    bool all_as_gpu = settings()->as_gpu;
    struct device *found[MAX_DEVICES];
    size_t count = devices_discover(found, &platform.unavailable_reasons);
    for (size_t i = 0; i < count; i++)
        add_device(found[i], all_as_gpu ? CL_DEVICE_TYPE_GPU : found[i]->capabilities.type);
}

cl_platform_id platform_with_devices(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, find_devices);
    return platform_get();
}
