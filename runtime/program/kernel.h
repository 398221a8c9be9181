/* Kernel objects: a kernel of a program, and the arguments for its next launch. */
#pragma once

#include "runtime/memory/memory.h"
#include "runtime/program/program.h"

/* It is the number of bits in a specialization's exclusive_arguments. */
enum { MAX_EXCLUSIVE_ARGUMENTS = 64 };

/* The kernel on one of the program's devices. */
struct kernel_instance {
    /* An internal reference, or NULL if the device has no build with this kernel. */
    struct executable *executable;
    const struct kernel_description *description;
};

/* What an argument's slot in the block cannot hold. As the specification demands, setting an argument does
 * not retain its object. */
struct kernel_argument {
    bool is_set;
    bool is_address; /* The slot has an address that the application gave. */
    bool is_svm;     /* That address was given as an SVM pointer. */
    cl_mem memory;
    size_t local_size;
};

struct _cl_kernel {
    struct object object;
    cl_context context;
    cl_program program;
    const struct kernel_description *description; /* The arguments are the same on every device. */
    /* One for each of the program's builds, in the same order. */
    struct kernel_instance *instances;
    struct kernel_argument *arguments;
    char *block;                  /* An argument block, of which only the arguments' slots are used. */
    struct bytes device_pointers; /* The list that CL_KERNEL_EXEC_INFO_DEVICE_PTRS_EXT gave. */
};

cl_int kernel_create(cl_program program, const char *name, cl_kernel *kernel);
cl_int kernel_clone(cl_kernel original, cl_kernel *kernel);

/* Returns NULL if the kernel has not been built for the device. */
struct kernel_instance *kernel_find_instance(cl_kernel kernel, cl_device_id device);

/* Asks the device for one of the kernel's limits, which may compile its general variant. */
cl_int kernel_limit(struct kernel_instance *instance, enum kernel_limit limit, uint64_t *value);

/* Returns the size of the local arguments together, at most UINT64_MAX. If `block` is not NULL, their offsets
 * go into its slots. */
uint64_t kernel_place_local_arguments(cl_kernel kernel, char *block);
