/* A built program on one device: its code, its program-scope variables and the buffers that its launches
 * reuse. Launches reference it, so it outlives a program that is released or rebuilt while they run. */
#pragma once

#include "base/mutex.h"
#include "runtime/core/context.h"

struct executable {
    struct object object; /* It has only internal references. */
    cl_context context;
    cl_device_id device;   /* It is never a sub-device. */
    struct module *module; /* `program` keeps it alive. */
    const struct module_description *description;
    struct device_program *program;
    struct device_memory globals_memory; /* the program-scope variables; valid once `globals` is set */
    /* The address of the program-scope variables, once they are initialised. */
    _Atomic uint64_t globals;
    struct mutex globals_lock;   /* It is held while they are initialised. */
    struct mutex free_list_lock; /* Guards the two free lists. */
    struct launch_buffer *free_print_buffers, *free_reports;
};

cl_int executable_create(cl_context context, cl_device_id device, struct module *module,
                         struct executable **executable);

/* Returns NULL if there is no such kernel. */
const struct kernel_description *executable_find_kernel(const struct executable *executable,
                                                        const char *name);

/* The address of the program-scope variables, or 0. The first call runs their initialiser. */
cl_int executable_globals(struct executable *executable, uint64_t *address);
