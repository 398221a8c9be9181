/* Programs: what the application gave, and what has become of it on each device. */
#pragma once

#include "base/mutex.h"
#include "runtime/program/executable.h"

enum program_origin { PROGRAM_SOURCE, PROGRAM_IL, PROGRAM_BINARY, PROGRAM_LINKED };

struct program_build {
    cl_device_id device; /* held; never changes */
    cl_build_status status;
    struct bytes options, log;
    struct module *module;         /* or NULL */
    struct executable *executable; /* held; NULL unless the last build made one */
};

struct _cl_program {
    struct object object;
    cl_context context;
    enum program_origin origin;
    struct bytes text; /* the source or the IL */
    cl_uint device_count;

    struct mutex lock;                   /* guards what follows, and is never held while compiling */
    struct compiler_constant *constants; /* all that the IL declares, with their current values */
    size_t constant_count;
    size_t kernel_count; /* of the kernel objects attached */
    struct program_build builds[];
};

/* Valid devices of a program or a context. */
struct device_list {
    const cl_device_id *devices;
    cl_uint count;
};

cl_int program_create(cl_context context, enum program_origin origin, struct device_list devices,
                      cl_program *program);

/* The build for the device, or else for the nearest device that it is a part of; or NULL. */
struct program_build *program_find_build(cl_program program, cl_device_id device);

/* Gives a new program a saved binary for its device number `index`. */
cl_int program_load(cl_program program, cl_uint index, const void *binary, size_t size);

/* The first executable, held; or NULL. */
struct executable *program_hold_executable(cl_program program);

struct build_request {
    struct device_list devices; /* none stands for all of the program's */
    const char *options;        /* not NULL */
    enum module_stage stage;    /* when compiling */
    const struct compiler_header *headers;
    size_t header_count;
    const cl_program *inputs; /* when linking */
    cl_uint input_count;
};

/* Builds, compiles or, for a PROGRAM_LINKED, links. Returns the entry point's code. */
cl_int program_build(cl_program program, const struct build_request *request);
