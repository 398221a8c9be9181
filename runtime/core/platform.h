/* The one platform and its devices. */
#pragma once

#include "devices/device.h"
#include "runtime/core/object.h"

/* A memory node is a place where a buffer can have a copy: the host, or a device with memory of its own. */
enum { HOST_MEMORY_NODE = 0, MAX_MEMORY_NODES = MAX_DEVICES + 1 };

static inline uint64_t memory_node_bit(uint32_t memory_node)
{
    return (uint64_t)1 << memory_node;
}

struct _cl_device_id {
    struct object object;
    struct device *backend;
    cl_device_type type;
    cl_device_id parent; /* It is NULL unless this is a sub-device. */
    cl_device_id root;   /* The top ancestor, or the device itself. Programs and memory belong to the root. */
    uint32_t memory_node;
    cl_device_partition_property *partition; /* The properties that a sub-device was made with. */
    size_t partition_length;
    _Atomic(struct device_stream *) internal_stream; /* The stream of device_run, made on first use. */
};

struct _cl_platform_id {
    struct object object;
    cl_uint device_count;
    cl_device_id devices[MAX_DEVICES]; /* The default device comes first. */
    cl_device_id memory_node_owners[MAX_MEMORY_NODES];
    struct bytes unavailable_reasons; /* Why devices are missing, one line for each. */
};

cl_platform_id platform_get(void);

/* Returns the platform. The first call discovers its devices, which platform_get does not. */
cl_platform_id platform_with_devices(void);

static inline const struct device_capabilities *device_capabilities(cl_device_id device)
{
    return &device->backend->capabilities;
}

/* Whether the device has all of `features`, a set of enum device_feature. */
static inline bool device_has(cl_device_id device, uint32_t features)
{
    return (device_capabilities(device)->features & features) == features;
}

/* Whether kernels on `device` can address the MEMORY_HOST and MEMORY_SHARED of the root device `allocator`.
 */
bool device_can_access_host_memory_of(cl_device_id device, cl_device_id allocator);

static inline bool device_is_divisible(cl_device_id device)
{
    return device->backend->functions->create_sub_device && device_capabilities(device)->compute_units > 1;
}

/* False for a device that a forked child cannot use. */
bool device_is_available(cl_device_id device);

/* These allocate and free memory that belongs to no memory object. A failure is reported to `context`. */
cl_int device_allocate(cl_context context, cl_device_id device, enum memory_kind kind, uint64_t size,
                       struct device_memory *memory);
/* Like device_allocate, but reports no error to the application. */
enum device_status device_try_allocate(cl_device_id device, enum memory_kind kind, uint64_t size,
                                       struct device_memory *memory);
void device_free(cl_device_id device, enum memory_kind kind, uint64_t size, struct device_memory memory);

/* Runs one op outside all queues and waits for it, so an operation hook must not call this. Only the op's
 * kind, that kind's member and `timed` need be set. A failure is reported to `context`. */
cl_int device_run(cl_context context, cl_device_id device, struct device_op *op);

/* Makes a sub-device of `count` compute units from `first` on, which remembers `partition`. */
cl_int device_create_sub_device(cl_device_id parent, uint32_t first, uint32_t count,
                                const cl_device_partition_property *partition, size_t partition_length,
                                cl_device_id *sub_device);
