/* Helper functions that the examples share. Each ends the program with a message if it fails. */
#pragma once

#include <CL/cl.h>

enum { MAX_DEVICES = 16 };

/* Ends the program unless `status` is CL_SUCCESS. The argument may be an OpenCL call or a stored status. */
#define CHECK(status) check(status, __FILE__, __LINE__)
void check(cl_int status, const char *file, int line);

/* Lists the devices of one type on the first platform that has any, and returns how many there are. */
cl_uint find_devices(cl_device_type type, cl_device_id devices[MAX_DEVICES]);
/* Returns the device type for "cpu" or "gpu", or the default type if `name` is NULL. */
cl_device_type device_type_named(const char *name);
/* Returns the device's name, in a buffer that the next call overwrites. */
const char *device_name(cl_device_id device);

/* Reads a file that lies beside the program, and builds it for all of the context's devices. */
cl_program build_file(cl_context context, const char *name, const char *options);

cl_context make_context(const cl_device_id *devices, cl_uint count);
cl_command_queue make_queue(cl_context context, cl_device_id device);
cl_kernel make_kernel(cl_program program, const char *name);
/* Creates a buffer that starts as a copy of `contents`, or uninitialised if that is NULL. */
cl_mem make_buffer(cl_context context, size_t size, void *contents);

/* Writes a PPM file. */
void write_picture(const char *path, const cl_uchar4 *pixels, int width, int height);
double seconds_now(void);
