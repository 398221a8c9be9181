/* A built program on one device: its code, its program-scope variables and what its launches borrow.
 * Launches hold it, so it outlives a program that is released or built again while they run. */
#pragma once

#include "base/mutex.h"
#include "runtime/core/context.h"

struct executable {
    struct object object; /* only ever held */
    cl_context context;
    cl_device_id device;   /* a root device */
    struct module *module; /* which `program` keeps alive */
    const struct module_description *description;
    struct device_program *program;
    struct device_memory globals_memory; /* the program-scope variables; valid once `globals` is set */
    _Atomic uint64_t globals;            /* their address, once they are initialised */
    struct mutex globals_lock;           /* held while they are initialised */
    struct mutex spare_lock;             /* guards the lists below */
    struct launch_buffer *spare_print_buffers, *spare_reports;
};

cl_int executable_create(cl_context context, cl_device_id device, struct module *module,
                         struct executable **executable);

/* Returns NULL if there is no such kernel. */
const struct kernel_description *executable_find_kernel(const struct executable *executable,
                                                        const char *name);

/* The address of the program-scope variables, or 0. The first call runs their initialiser. */
cl_int executable_globals(struct executable *executable, uint64_t *address);
