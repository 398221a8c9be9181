/* The entry points for sub-devices and timers. */
#include "base/thread.h"
#include "icd/validate.h"

/* A division into `count` sub-devices of consecutive compute units, which have either `equal_size` units each
 * or the listed `sizes`. */
struct partition {
    cl_uint count, equal_size;
    const cl_device_partition_property *sizes;
    size_t length; /* The length of the property list, with its final 0. */
};

static cl_int parse_equal_partition(cl_uint units, const cl_device_partition_property *properties,
                                    struct partition *partition)
{
    if (properties[1] <= 0 || properties[2])
        return refuse(NULL, CL_INVALID_VALUE, "CL_DEVICE_PARTITION_EQUALLY takes one size above 0");
    if (properties[1] > units)
        return refuse(NULL, CL_INVALID_DEVICE_PARTITION_COUNT, "the device has only %u compute units", units);
    if (properties[1] == units)
        return refuse(NULL, CL_DEVICE_PARTITION_FAILED, "one part would be the whole device");
    *partition = (struct partition){.count = units / properties[1], .equal_size = properties[1], .length = 3};
    return CL_SUCCESS;
}

static cl_int parse_counted_partition(cl_uint units, const cl_device_partition_property *properties,
                                      struct partition *partition)
{
    *partition = (struct partition){.sizes = properties + 1};
    for (cl_uint left = units; partition->sizes[partition->count]; partition->count++) {
        cl_device_partition_property size = partition->sizes[partition->count];
        if (size < 0 || size > left)
            return refuse(NULL, CL_INVALID_DEVICE_PARTITION_COUNT, "the counts do not fit %u compute units",
                          units);
        left -= size;
    }
    if (!partition->count)
        return refuse(NULL, CL_INVALID_DEVICE_PARTITION_COUNT, "the list of counts is empty");
    partition->length = partition->count + 3;
    return CL_SUCCESS;
}

static cl_int parse_partition(cl_device_id device, const cl_device_partition_property *properties,
                              struct partition *partition)
{
    cl_uint units = device_capabilities(device)->compute_units;
    if (!device_is_divisible(device))
        return refuse(NULL, CL_INVALID_VALUE, "the device cannot be divided");
    switch (properties ? properties[0] : 0) {
    case CL_DEVICE_PARTITION_EQUALLY:   return parse_equal_partition(units, properties, partition);
    case CL_DEVICE_PARTITION_BY_COUNTS: return parse_counted_partition(units, properties, partition);
    default:                            return refuse(NULL, CL_INVALID_VALUE, "the device is divided either equally or by counts");
    }
}

static cl_int create_sub_devices(cl_device_id device, const cl_device_partition_property *properties,
                                 struct partition partition, cl_device_id *sub_devices)
{
    for (cl_uint i = 0, first = 0; i < partition.count; i++) {
        cl_uint size = partition.sizes ? partition.sizes[i] : partition.equal_size;
        cl_int status =
            device_create_sub_device(device, first, size, properties, partition.length, &sub_devices[i]);
        if (status != CL_SUCCESS) {
            while (i--)
                object_release(sub_devices[i]);
            return status;
        }
        first += size;
    }
    return CL_SUCCESS;
}

cl_int clCreateSubDevices(cl_device_id in_device, const cl_device_partition_property *properties,
                          cl_uint num_devices, cl_device_id *out_devices, cl_uint *num_devices_ret)
{
    API_ENTRY();
    struct partition partition = {0};
    TRY(validate_object(in_device, OBJECT_DEVICE));
    TRY(parse_partition(in_device, properties, &partition));
    if (out_devices && num_devices < partition.count)
        return refuse(NULL, CL_INVALID_VALUE, "there is room for %u sub-devices of %u", num_devices,
                      partition.count);

    if (out_devices)
        TRY(create_sub_devices(in_device, properties, partition, out_devices));
    if (num_devices_ret)
        *num_devices_ret = partition.count;
    return CL_SUCCESS;
}

cl_int clRetainDevice(cl_device_id device)
{
    API_ENTRY();
    TRY(validate_object(device, OBJECT_DEVICE));
    return device->parent ? retain_handle(device, OBJECT_DEVICE) : CL_SUCCESS;
}

cl_int clReleaseDevice(cl_device_id device)
{
    API_ENTRY();
    TRY(validate_object(device, OBJECT_DEVICE));
    return device->parent ? release_handle(device, OBJECT_DEVICE) : CL_SUCCESS;
}

/* Devices report their times on the host's clock. */
static cl_int read_timers(cl_device_id device, cl_ulong *device_time, cl_ulong *host_time)
{
    TRY(validate_object(device, OBJECT_DEVICE));
    if (!device_time || !host_time)
        return refuse(NULL, CL_INVALID_VALUE, "a timestamp's address is NULL");
    *device_time = *host_time = clock_now();
    return CL_SUCCESS;
}

cl_int clGetDeviceAndHostTimer(cl_device_id device, cl_ulong *device_timestamp, cl_ulong *host_timestamp)
{
    API_ENTRY();
    return read_timers(device, device_timestamp, host_timestamp);
}

cl_int clGetHostTimer(cl_device_id device, cl_ulong *host_timestamp)
{
    API_ENTRY();
    return read_timers(device, host_timestamp, host_timestamp);
}
