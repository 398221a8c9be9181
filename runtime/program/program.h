/* A program: the source, IL or binaries that the application gave, and its build for each device. */
#pragma once

#include "base/mutex.h"
#include "runtime/program/executable.h"

enum program_origin { PROGRAM_SOURCE, PROGRAM_IL, PROGRAM_BINARY, PROGRAM_LINKED };

struct program_build {
    cl_device_id device; /* An internal reference, which never changes. */
    cl_build_status status;
    struct bytes options, log;
    struct module *module;         /* It may be NULL. */
    struct executable *executable; /* An internal reference, or NULL unless the last build made one. */
};

struct _cl_program {
    struct object object;
    cl_context context;
    enum program_origin origin;
    struct bytes text; /* The source or the IL. */
    cl_uint device_count;

    struct mutex lock; /* Guards the fields below. It is never held while compiling. */
    /* The specialization constants that the IL declares, with their current values. */
    struct compiler_constant *constants;
    size_t constant_count;
    size_t kernel_count; /* The number of kernel objects made from it. */
    struct program_build builds[];
};

/* Valid devices of a program or a context. */
struct device_list {
    const cl_device_id *devices;
    cl_uint count;
};

cl_int program_create(cl_context context, enum program_origin origin, struct device_list devices,
                      cl_program *program);

/* Returns the build for the device, or else for its nearest ancestor that has one, or NULL. */
struct program_build *program_find_build(cl_program program, cl_device_id device);

/* Gives a new program a saved binary for its device number `index`. */
cl_int program_load(cl_program program, cl_uint index, const void *binary, size_t size);

/* Returns an internal reference to the program's first executable, or NULL if it has none. */
struct executable *program_ref_executable(cl_program program);

struct build_request {
    struct device_list devices; /* An empty list means all of the program's devices. */
    const char *options;        /* It is never NULL. */
    enum module_stage stage;    /* The stage to compile to; a link ignores it. */
    const struct compiler_header *headers;
    size_t header_count;
    const cl_program *inputs; /* Only a link has inputs. */
    cl_uint input_count;
};

/* Builds, compiles or, for a PROGRAM_LINKED, links. Returns the entry point's code. */
cl_int program_build(cl_program program, const struct build_request *request);
