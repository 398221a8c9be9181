/* The part of the CUDA driver's interface that Weft uses. The driver is loaded at run time, so that neither
 * building nor running needs a CUDA toolkit. */
#pragma once

#include "base/bytes.h"

typedef struct cu_context *cu_context;
typedef struct cu_stream *cu_stream;
typedef struct cu_event *cu_event;
typedef struct cu_module *cu_module;
typedef struct cu_library *cu_library;
typedef struct cu_kernel *cu_kernel;
typedef struct cu_function *cu_function;
typedef struct cu_linker *cu_linker;
typedef struct cu_graph *cu_graph;
typedef struct cu_node *cu_node;
typedef struct cu_executable_graph *cu_executable_graph;
typedef struct cu_external_memory *cu_external_memory;
typedef struct cu_semaphore *cu_semaphore;
typedef struct cu_graphics *cu_graphics;

typedef int cu_result;

enum {
    CU_SUCCESS = 0,
    CU_INVALID_VALUE = 1,
    CU_OUT_OF_MEMORY = 2,
    CU_DEINITIALIZED = 4,
    CU_NO_DEVICE = 100,
    CU_INVALID_PTX = 218,
    CU_NOT_READY = 600,
    CU_ILLEGAL_ADDRESS = 700,
    CU_LAUNCH_OUT_OF_RESOURCES = 701,
    CU_NOT_SUPPORTED = 801,
    CU_NO_HOST_MEMORY = -1, /* This code is Weft's own, not the driver's. */
};

enum cu_device_attribute {
    CU_DEVICE_MAX_GRID_X = 5, /* then y and z */
    CU_DEVICE_MAX_PITCH = 11,
    CU_DEVICE_BLOCK_REGISTERS = 12,
    CU_DEVICE_CLOCK_KHZ = 13,
    CU_DEVICE_TEXTURE_ALIGNMENT = 14,
    CU_DEVICE_MULTIPROCESSORS = 16,
    CU_DEVICE_KERNEL_TIMEOUT = 17,
    CU_DEVICE_INTEGRATED = 18,
    CU_DEVICE_ERROR_CORRECTION = 32,
    CU_DEVICE_PCI_BUS = 33,
    CU_DEVICE_PCI_DEVICE = 34,
    CU_DEVICE_L2_SIZE = 38,
    CU_DEVICE_MULTIPROCESSOR_THREADS = 39,
    CU_DEVICE_COPY_ENGINES = 40,
    CU_DEVICE_PCI_DOMAIN = 50,
    CU_DEVICE_TEXTURE_PITCH_ALIGNMENT = 51,
    CU_DEVICE_MAX_TEXTURE_WIDTH = 70, /* of a 2D texture in pitched memory, as are the next two */
    CU_DEVICE_MAX_TEXTURE_HEIGHT = 71,
    CU_DEVICE_MAX_TEXTURE_PITCH = 72,
    CU_DEVICE_MAJOR = 75,
    CU_DEVICE_MINOR = 76,
    CU_DEVICE_CONCURRENT_MANAGED_ACCESS = 89,
    CU_DEVICE_MAX_BLOCK_SHARED = 97,
};

enum cu_function_attribute {
    CU_FUNCTION_MAX_THREADS = 0,
    CU_FUNCTION_STACK_SIZE = 3,
    CU_FUNCTION_REGISTERS = 4,
    CU_FUNCTION_MAX_DYNAMIC_SHARED = 8,
};

enum cu_channel_type {
    CU_CHANNEL_UNSIGNED_8 = 0x01,
    CU_CHANNEL_UNSIGNED_16 = 0x02,
    CU_CHANNEL_SIGNED_8 = 0x08,
    CU_CHANNEL_SIGNED_16 = 0x09,
    CU_CHANNEL_HALF = 0x10,
    CU_CHANNEL_FLOAT = 0x20,
};

enum cu_jit_option { CU_JIT_MAX_REGISTERS = 0, CU_JIT_ERROR_LOG = 5, CU_JIT_ERROR_LOG_SIZE = 6 };

enum {
    CU_INPUT_PTX = 1,
    CU_STREAM_NON_BLOCKING = 1,
    CU_EVENT_UNTIMED = 2,
    CU_HOST_PORTABLE_AND_MAPPED = 3,
    CU_ATTACH_GLOBAL = 1,
    CU_DEVICE_HOST = -1,
    CU_POINTER_MEMORY_TYPE = 2,
    CU_MEMORY_ARRAY = 3,
    CU_MEMORY_UNIFIED = 4,
    CU_CAPTURE_RELAXED = 2,
    CU_RESOURCE_ARRAY = 0,
    CU_RESOURCE_PITCHED = 3,
    CU_CLAMP_TO_EDGE = 1,
    CU_FILTER_LINEAR = 1,
    CU_OPAQUE_DESCRIPTOR = 1,
    CU_ALL_GL_DEVICES = 1,
    CU_REGISTER_AS_SURFACE = 4,
};

/* One side of a CUDA_MEMCPY3D. */
struct cu_region {
    size_t x, y, z, level;
    int memory_type;
    void *host;
    uint64_t address;
    void *array, *reserved;
    size_t pitch, height;
};

/* CUDA_MEMCPY3D. */
struct cu_region_copy {
    struct cu_region from, to;
    size_t size[3];
};

/* CUDA_RESOURCE_DESC, as it describes a 2D texture in pitched memory, or an array whose handle is in
 * `address`. It has no padding. */
struct cu_resource {
    int type, unused;
    uint64_t address;
    unsigned channel_type, channels;
    size_t width, height, pitch;
    int reserved[24];
};

/* CUDA_TEXTURE_DESC. With the rest as zeros, coordinates are in texels, and integers are read as fractions.
 */
struct cu_sampling {
    int address_modes[3], filter;
    int rest[22];
};

/* CUDA_KERNEL_NODE_PARAMS_v2. */
struct cu_launch {
    cu_function function;
    unsigned grid[3], block[3], dynamic_shared;
    void **parameters, **extra;
    void *kernel, *context; /* The driver reads these only if `function` is NULL. */
};

/* CUDA_EXTERNAL_MEMORY_HANDLE_DESC. With a size of 0 it also serves as CUDA_EXTERNAL_SEMAPHORE_HANDLE_DESC.
 */
struct cu_import {
    int type, unused, descriptor, rest_of_handle[3];
    uint64_t size;
    unsigned flags, reserved[17];
};

/* CUDA_EXTERNAL_MEMORY_BUFFER_DESC. */
struct cu_imported_range {
    uint64_t offset, size;
    unsigned flags, reserved[17];
};

/* CUDA_EXTERNAL_SEMAPHORE_WAIT_PARAMS and _SIGNAL_PARAMS, which are all zeros for a binary semaphore. */
struct cu_semaphore_use {
    uint64_t zeros[18];
};

/* The driver's functions, each as X(field of `cu`, the driver's symbol, parameters). */
/* clang-format off */
#define CUDA_FUNCTIONS(X) \
    X(start, cuInit, (unsigned flags)) \
    X(version, cuDriverGetVersion, (int *version)) \
    X(error_text, cuGetErrorString, (cu_result result, const char **text)) \
    X(device_count, cuDeviceGetCount, (int *count)) \
    X(device_at, cuDeviceGet, (int *device, int ordinal)) \
    X(device_name, cuDeviceGetName, (char *name, int size, int device)) \
    X(device_uuid, cuDeviceGetUuid_v2, (uint8_t *uuid, int device)) \
    X(device_memory, cuDeviceTotalMem_v2, (size_t *size, int device)) \
    X(device_attribute, cuDeviceGetAttribute, (int *value, int attribute, int device)) \
    X(context_create, cuCtxCreate_v2, (cu_context *context, unsigned flags, int device)) \
    X(context_push, cuCtxPushCurrent_v2, (cu_context context)) \
    X(context_pop, cuCtxPopCurrent_v2, (cu_context *context)) \
    X(memory_left, cuMemGetInfo_v2, (size_t *left, size_t *total)) \
    X(allocate, cuMemAlloc_v2, (uint64_t *address, size_t size)) \
    X(allocate_managed, cuMemAllocManaged, (uint64_t *address, size_t size, unsigned flags)) \
    X(allocate_pinned, cuMemHostAlloc, (void **pointer, size_t size, unsigned flags)) \
    X(free, cuMemFree_v2, (uint64_t address)) \
    X(free_pinned, cuMemFreeHost, (void *pointer)) \
    X(pointer_attributes, cuPointerGetAttributes, (unsigned count, int *attributes, void **values, uint64_t address)) \
    X(prefetch, cuMemPrefetchAsync, (uint64_t address, size_t size, int device, cu_stream stream)) \
    X(copy, cuMemcpyAsync, (uint64_t to, uint64_t from, size_t size, cu_stream stream)) \
    X(copy_region, cuMemcpy3DAsync_v2, (const struct cu_region_copy *copy, cu_stream stream)) \
    X(set_bytes, cuMemsetD8Async, (uint64_t to, uint8_t value, size_t count, cu_stream stream)) \
    X(set_words, cuMemsetD32Async, (uint64_t to, uint32_t value, size_t count, cu_stream stream)) \
    X(texture_create, cuTexObjectCreate, (uint64_t *texture, const struct cu_resource *resource, const struct cu_sampling *sampling, const void *view)) \
    X(texture_destroy, cuTexObjectDestroy, (uint64_t texture)) \
    X(surface_create, cuSurfObjectCreate, (uint64_t *surface, const struct cu_resource *resource)) \
    X(surface_destroy, cuSurfObjectDestroy, (uint64_t surface)) \
    X(memory_import, cuImportExternalMemory, (cu_external_memory *memory, const struct cu_import *import)) \
    X(memory_map, cuExternalMemoryGetMappedBuffer, (uint64_t *address, cu_external_memory memory, const struct cu_imported_range *range)) \
    X(memory_destroy, cuDestroyExternalMemory, (cu_external_memory memory)) \
    X(semaphore_import, cuImportExternalSemaphore, (cu_semaphore *semaphore, const struct cu_import *import)) \
    X(semaphore_wait, cuWaitExternalSemaphoresAsync, (const cu_semaphore *semaphores, const struct cu_semaphore_use *uses, unsigned count, cu_stream stream)) \
    X(semaphore_signal, cuSignalExternalSemaphoresAsync, (const cu_semaphore *semaphores, const struct cu_semaphore_use *uses, unsigned count, cu_stream stream)) \
    X(semaphore_destroy, cuDestroyExternalSemaphore, (cu_semaphore semaphore)) \
    X(gl_devices, cuGLGetDevices_v2, (unsigned *count, int *devices, unsigned capacity, int which)) \
    X(gl_register_buffer, cuGraphicsGLRegisterBuffer, (cu_graphics *object, unsigned name, unsigned flags)) \
    X(gl_register_image, cuGraphicsGLRegisterImage, (cu_graphics *object, unsigned name, unsigned target, unsigned flags)) \
    X(graphics_unregister, cuGraphicsUnregisterResource, (cu_graphics object)) \
    X(graphics_map, cuGraphicsMapResources, (unsigned count, cu_graphics *objects, cu_stream stream)) \
    X(graphics_unmap, cuGraphicsUnmapResources, (unsigned count, cu_graphics *objects, cu_stream stream)) \
    X(graphics_buffer, cuGraphicsResourceGetMappedPointer_v2, (uint64_t *address, size_t *size, cu_graphics object)) \
    X(graphics_array, cuGraphicsSubResourceGetMappedArray, (void **array, cu_graphics object, unsigned layer, unsigned level)) \
    X(stream_finish, cuStreamSynchronize, (cu_stream stream)) \
    X(stream_create, cuStreamCreateWithPriority, (cu_stream *stream, unsigned flags, int priority)) \
    X(stream_destroy, cuStreamDestroy_v2, (cu_stream stream)) \
    X(stream_query, cuStreamQuery, (cu_stream stream)) \
    X(stream_write, cuStreamWriteValue32_v2, (cu_stream stream, uint64_t to, uint32_t value, unsigned flags)) \
    X(stream_wait, cuStreamWaitEvent, (cu_stream stream, cu_event event, unsigned flags)) \
    X(event_create, cuEventCreate, (cu_event *event, unsigned flags)) \
    X(event_destroy, cuEventDestroy_v2, (cu_event event)) \
    X(event_record, cuEventRecord, (cu_event event, cu_stream stream)) \
    X(event_query, cuEventQuery, (cu_event event)) \
    X(event_wait, cuEventSynchronize, (cu_event event)) \
    X(event_interval, cuEventElapsedTime, (float *milliseconds, cu_event start, cu_event end)) \
    X(link_create, cuLinkCreate_v2, (unsigned count, int *options, void **values, cu_linker *linker)) \
    X(link_add, cuLinkAddData_v2, (cu_linker linker, int kind, const void *data, size_t size, const char *name, unsigned count, int *options, void **values)) \
    X(link_complete, cuLinkComplete, (cu_linker linker, void **cubin, size_t *size)) \
    X(link_destroy, cuLinkDestroy, (cu_linker linker)) \
    X(module_load, cuModuleLoadData, (cu_module *module, const void *image)) \
    X(module_unload, cuModuleUnload, (cu_module module)) \
    X(module_function, cuModuleGetFunction, (cu_function *function, cu_module module, const char *name)) \
    X(library_load, cuLibraryLoadData, (cu_library *library, const void *image, int *jit_options, void **jit_values, unsigned jit_count, int *options, void **values, unsigned count)) \
    X(library_unload, cuLibraryUnload, (cu_library library)) \
    X(library_kernel, cuLibraryGetKernel, (cu_kernel *kernel, cu_library library, const char *name)) \
    X(kernel_function, cuKernelGetFunction, (cu_function *function, cu_kernel kernel)) \
    X(function_attribute, cuFuncGetAttribute, (int *value, int attribute, cu_function function)) \
    X(function_set_attribute, cuFuncSetAttribute, (cu_function function, int attribute, int value)) \
    X(resident_blocks, cuOccupancyMaxActiveBlocksPerMultiprocessor, (int *count, cu_function function, int threads, size_t dynamic_shared)) \
    X(launch, cuLaunchKernel, (cu_function function, unsigned grid_x, unsigned grid_y, unsigned grid_z, unsigned block_x, unsigned block_y, unsigned block_z, unsigned dynamic_shared, cu_stream stream, void **parameters, void **extra)) \
    X(exchange_capture_mode, cuThreadExchangeStreamCaptureMode, (int *mode)) \
    X(capture_begin, cuStreamBeginCapture_v2, (cu_stream stream, int mode)) \
    X(capture_end, cuStreamEndCapture, (cu_stream stream, cu_graph *graph)) \
    X(graph_create, cuGraphCreate, (cu_graph *graph, unsigned flags)) \
    X(graph_add_launch, cuGraphAddKernelNode_v2, (cu_node *node, cu_graph graph, const cu_node *after, size_t count, const struct cu_launch *launch)) \
    X(graph_change_launch, cuGraphExecKernelNodeSetParams_v2, (cu_executable_graph executable, cu_node node, const struct cu_launch *launch)) \
    X(graph_instantiate, cuGraphInstantiateWithFlags, (cu_executable_graph *executable, cu_graph graph, unsigned long long flags)) \
    X(graph_destroy, cuGraphDestroy, (cu_graph graph)) \
    X(graph_launch, cuGraphLaunch, (cu_executable_graph executable, cu_stream stream)) \
    X(graph_release, cuGraphExecDestroy, (cu_executable_graph executable))
/* clang-format on */

struct cuda_driver {
#define DECLARE(name, symbol, parameters) \
    cu_result(*name) parameters; /* NOLINT(bugprone-macro-parentheses) */
    CUDA_FUNCTIONS(DECLARE)
#undef DECLARE
    int release; /* 12020 is CUDA 12.2 */
};

extern struct cuda_driver cu;

/* Loads and starts the driver. Returns false, with the reason in the log, if there is none that Weft can use.
 */
bool driver_load(struct bytes *unavailable_reasons);

const char *driver_error_text(cu_result result);

/* Returns from the calling function if a call fails. */
#define CU_TRY(call)                \
    do {                            \
        cu_result failure = (call); \
        if (failure)                \
            return failure;         \
    } while (0)
