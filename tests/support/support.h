/* What a test program needs: cmocka, OpenCL through the ICD loader, and helpers that fail the test on
 * any error. docs/testing.md has an example. */
#pragma once

#define CL_USE_DEPRECATED_OPENCL_1_0_APIS
#define CL_USE_DEPRECATED_OPENCL_1_1_APIS
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#define CL_USE_DEPRECATED_OPENCL_2_0_APIS
#define CL_USE_DEPRECATED_OPENCL_2_2_APIS

#include "base/common.h"

#include <CL/cl.h>
#include <CL/cl_ext.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

/* One device, ready for work; a test finds it in `*state`. The fixture owns whatever a helper that takes it
 * returns, and releases that when the test ends. */
struct fixture {
    cl_platform_id platform;
    cl_device_type type;
    cl_device_id device;
    cl_context context;
    cl_command_queue queue; /* The queue is in order. */
    char message[1024];     /* The last text that the context's callback received. */
    struct cleanup *cleanups;
};

/* The optional features that a test can require, as bits. */
enum feature {
    NEEDS_DOUBLES = 1 << 0,
    NEEDS_HALVES = 1 << 1,
    NEEDS_INT64_ATOMICS = 1 << 2,
    NEEDS_IMAGES = 1 << 3,
    NEEDS_SVM = 1 << 4,
    NEEDS_USM = 1 << 5,
    NEEDS_DEVICE_ADDRESSES = 1 << 6,
    NEEDS_CUDA = 1 << 7,     /* The device belongs to the CUDA back end. */
    NEEDS_HARDWARE = 1 << 8, /* The device is no simulated GPU, so billions of work-items are quick. */
    NEEDS_MATRICES = 1 << 9,
    NEEDS_DENORMALS = 1 << 10,        /* in floats, and in doubles if the device has those */
    NEEDS_VULKAN = 1 << 11,           /* The device belongs to the Vulkan back end. */
    NEEDS_FORWARD_PROGRESS = 1 << 12, /* A sub-group may wait for another one of its group. */
};

/* Tells whether the device has all of the features. */
bool device_has(cl_device_id device, unsigned features);
/* Returns the largest size that a kernel may require of its sub-groups. */
size_t largest_sub_group(cl_device_id device);
/* Returns the answer to a query of an integer of any size. */
cl_ulong device_number(cl_device_id device, cl_device_info name);

/* A program lists its tests in main: `return RUN_TESTS(argc, argv, ON_EACH_DEVICE(a), ON_CPU(b), ...);`.
 *
 * A test becomes one case for each device of the platform that it applies to. The case is named after the
 * type of the device: "a (cpu)", "a (gpu)", "a #2 (gpu)", "a (accelerator)", or "a (host)" without a device.
 * The program's one optional argument is a pattern that selects cases, such as 'barrier*' or '*(gpu)'. The
 * program exits with 77, which CTest reports as skipped, if no case was selected or if any case called
 * skip(). */

struct test {
    const char *name;
    void (*function)(void **state);
    cl_device_type types; /* With 0, the test gets a fixture that has no platform or device. */
    unsigned features;    /* A device that lacks one of these gets no case. */
};

/* clang-format off */
#define ON_EACH_DEVICE(function) {#function, function, CL_DEVICE_TYPE_ALL, 0}
#define ON_EACH_DEVICE_WITH(function, features) {#function, function, CL_DEVICE_TYPE_ALL, features}
#define ON_CPU(function) {#function, function, CL_DEVICE_TYPE_CPU, 0}
#define ON_GPU(function) {#function, function, CL_DEVICE_TYPE_GPU, 0}
#define ON_GPU_WITH(function, features) {#function, function, CL_DEVICE_TYPE_GPU, features}
#define ON_HOST(function) {#function, function, 0, 0}
/* clang-format on */
#define LIST_OF(type, ...) (const type[]){__VA_ARGS__}, COUNT_OF(((const type[]){__VA_ARGS__}))
#define RUN_TESTS(argc, argv, ...) run_tests(argc, argv, LIST_OF(struct test, __VA_ARGS__))

#undef run_tests /* cmocka's deprecated macro */
int run_tests(int argc, char **argv, const struct test *tests, size_t count);

/* Fixtures */

/* Opens a device of the type, or returns NULL if there is none. With type 0, the fixture has no device. */
struct fixture *fixture_open(cl_device_type type);
void fixture_close(struct fixture *fixture);
void fixture_own(struct fixture *fixture, void *object, void (*release)(void *object));

/* These return zeroed memory and formatted text, which the fixture owns. */
void *host_memory(struct fixture *fixture, size_t size);
char *format_text(struct fixture *fixture, const char *format, ...) PRINTF_LIKE(2);

/* Programs. A failed build fails the test and prints the log. */

/* Quotes OpenCL C that has no preprocessor lines. */
#define SOURCE(...) #__VA_ARGS__

cl_program build_program(struct fixture *fixture, const char *source, const char *options);
cl_kernel program_kernel(struct fixture *fixture, cl_program program, const char *name);
/* Builds a source that holds exactly one kernel. */
cl_kernel build_kernel(struct fixture *fixture, const char *source, const char *options);
/* Sources that build on the CPU are saved, and later compiled for the GPU. A case whose sources are made to
 * fit its device calls this first. */
void save_no_sources(void);
char *build_log(struct fixture *fixture, cl_program program);
/* Builds a source that must not compile, and returns the log. */
char *failed_build_log(struct fixture *fixture, const char *source, const char *options);

/* Buffers. `contents` may be NULL for zeros. */

cl_mem make_buffer(struct fixture *fixture, size_t size, const void *contents);
/* Uses host memory that ends at an inaccessible page, so that the CPU faults on any access past the end.
 * Its start is only as aligned as `size`; with a whole number of pages, that end is guarded too. */
cl_mem make_guarded_buffer(struct fixture *fixture, size_t size, const void *contents);
void *read_buffer(struct fixture *fixture, cl_mem buffer);

/* Launches: `RUN_KERNEL(fixture, kernel, RANGE(100, 0), ARG(buffer), ARG(count), ARG_LOCAL(256))` sets the
 * arguments, enqueues and finishes. */

/* There are as many dimensions as non-zero global sizes. A local size of 0 leaves it to the driver. */
struct range {
    size_t global[3], local[3], offset[3];
};

struct argument {
    size_t size;
    const void *value;
};

#define RANGE(global_size, local_size) ((struct range){.global = {global_size}, .local = {local_size}})
#define ARG(value) ((struct argument){sizeof(__typeof__(value)), (__typeof__(value)[]){value}})
#define ARG_LOCAL(size) ((struct argument){size, NULL})
#define SET_ARGUMENTS(kernel, ...) set_arguments(kernel, LIST_OF(struct argument, __VA_ARGS__))
#define RUN_KERNEL(fixture, kernel, range, ...) launch(fixture, SET_ARGUMENTS(kernel, __VA_ARGS__), range)

/* Sets the arguments from index 0 on, and returns `kernel`. */
cl_kernel set_arguments(cl_kernel kernel, const struct argument *arguments, size_t count);
void launch(struct fixture *fixture, cl_kernel kernel, struct range range);

/* Assertions */

#define assert_ok(status) assert_status(status, CL_SUCCESS)
#define assert_status(status, expected) check_status(status, expected, #status, __FILE__, __LINE__)
#define assert_contains(text, part) check_contains(text, part, __FILE__, __LINE__)
/* Compares the bits of the first `count` elements, and names the first that differs. */
#define assert_elements(actual, expected, count) \
    check_elements(actual, expected, count, sizeof(*(expected)), __FILE__, __LINE__)
#define assert_buffer(fixture, buffer, expected, count) \
    assert_elements(read_buffer(fixture, buffer), expected, count)

void check_status(cl_int status, cl_int expected, const char *expression, const char *file, int line);
void check_contains(const char *text, const char *part, const char *file, int line);
void check_elements(const void *actual, const void *expected, size_t count, size_t element_size,
                    const char *file, int line);

/* Files */

/* Returns a path in this run's scratch folder, which is removed at the end. "cache" is XDG_CACHE_HOME. */
char *scratch_path(struct fixture *fixture, const char *name);
/* Returns a path in the build folder, such as "libweft.so". The file AREA/data/NAME is copied to
 * "tests/data/AREA/NAME". */
char *built_path(struct fixture *fixture, const char *name);
/* Writes a file, and creates any missing folders above it. */
void write_file(const char *path, const void *bytes, size_t size);
/* Returns a file's contents followed by a zero byte. `size` may be NULL, and does not count that byte. */
char *read_file(struct fixture *fixture, const char *path, size_t *size);

/* Child processes. `settings` is NULL or STRINGS("NAME=value", ...), added to the environment. */

struct child {
    int status; /* The exit status, or 128 plus the signal. A child is killed after five minutes. */
    char *output, *errors;
};

#define STRINGS(...) ((const char *const[]){__VA_ARGS__, NULL})
/* Fails, printing what the child wrote, unless it exited with 0. */
#define assert_succeeded(child) check_succeeded(child, __FILE__, __LINE__)

/* Calls `function` with the fixture's device type in a fresh process that has not touched OpenCL. Assertions
 * and fixture_open work there, and it shares this run's scratch folder and cache. */
struct child run_child(struct fixture *fixture, void (*function)(cl_device_type type),
                       const char *const *settings);
struct child run_command(struct fixture *fixture, const char *const *arguments, const char *const *settings);
void check_succeeded(struct child child, const char *file, int line);
