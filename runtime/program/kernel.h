/* Kernel objects: a kernel of a program, and the arguments for its next launch. */
#pragma once

#include "runtime/memory/memory.h"
#include "runtime/program/program.h"

enum { MAX_EXCLUSIVE_ARGUMENTS = 64 }; /* the bits of a specialization's exclusive_arguments */

/* The kernel on one of the program's devices. */
struct kernel_instance {
    struct executable *executable; /* held; NULL if the program has none with this kernel there */
    const struct kernel_description *description;
    atomic_uint max_group_size; /* 0 until the limits have been asked for */
};

/* What an argument's slot cannot hold. Objects are not held, as the specification demands. */
struct kernel_argument {
    bool is_set;
    bool is_address; /* the slot has an address that the application gave */
    bool is_svm;     /* that address was given as an SVM pointer */
    cl_mem memory;
    size_t local_size;
};

struct _cl_kernel {
    struct object object;
    cl_context context;
    cl_program program;
    const struct kernel_description *description; /* the arguments are the same on every device */
    struct kernel_instance *instances;            /* as the program's builds */
    struct kernel_argument *arguments;
    char *block;                  /* only its slots are used */
    struct bytes device_pointers; /* as CL_KERNEL_EXEC_INFO_DEVICE_PTRS_EXT gave them */
};

cl_int kernel_create(cl_program program, const char *name, cl_kernel *kernel);
cl_int kernel_clone(cl_kernel original, cl_kernel *kernel);

/* Returns NULL if the kernel has not been built for the device. */
struct kernel_instance *kernel_find_instance(cl_kernel kernel, cl_device_id device);

/* May compile the kernel's general variant. */
cl_int kernel_limits(struct kernel_instance *instance, struct kernel_limits *limits);

/* Returns the size of the local arguments together, at most UINT64_MAX. If `block` is not NULL, their offsets
 * go into its slots. */
uint64_t kernel_place_local_arguments(cl_kernel kernel, char *block);
