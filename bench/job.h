/* A job is one row of the benchmark, prepared on one device: its data, the commands that are timed, and the
 * check of their result. Any error ends the worker process through job_fail. */
#pragma once

#include "base/common.h"

#include <CL/cl.h>
#include <math.h>

enum scale { SCALE_SMALL, SCALE_CPU, SCALE_GPU, SCALE_MODEL };
enum element { ELEMENT_UCHAR, ELEMENT_UINT, ELEMENT_FLOAT, ELEMENT_DOUBLE };
enum { MAX_INPUTS = 4, MAX_OWNED = 8, MAX_ARGUMENTS = 12 };

struct target {
    cl_platform_id platform;
    cl_device_id device;
    cl_context context;
    cl_command_queue queue;
    enum scale scale;
};

/* The minimum of memory traffic and arithmetic in one run. A member is 0 if it would not be a useful
 * bound. */
struct work {
    double bytes, float_operations, double_operations;
};

struct range {
    size_t global[3], local[3];
};

struct job;
/* Computes on the host the value that element `index` of the output should have. */
typedef double reference_function(const struct job *job, size_t index);

struct output {
    cl_mem memory;
    enum element element;
    size_t count;
    size_t image_side; /* The width and height of an image, or 0 for a buffer. */
    reference_function *reference;
    double tolerance; /* Relative to the expected value, or to 1 if that is larger. */
    double outliers;  /* The fraction of elements that may differ, because rounding can change a branch. */
    bool accumulates; /* The kernel adds to the output, so it is zeroed before each run. */
};

/* A copy of a kernel argument. Local memory has a size and no value. */
struct saved_argument {
    size_t size;
    bool has_value;
    cl_double4 value;
};

struct job {
    const char *name;
    const struct target *target;
    int n; /* The row's main size. */
    const void *inputs[MAX_INPUTS];
    int input_count;
    const void *table; /* Further data that the reference function needs. */
    struct output output;
    struct work work;

    void (*run)(struct job *job); /* Enqueues one run; by default, the kernel. */
    int operations;               /* A run's time is divided by this. */
    const char *note;
    cl_program program;
    cl_kernel kernel;
    struct range range;
    double build_seconds;
    bool defers_kernel; /* LAUNCH leaves the call of job_set_up_kernel to the job's owner. */
    struct saved_argument arguments[MAX_ARGUMENTS];
    int argument_count;

    struct {
        void *object;
        void (*release)(void *object);
    } owned[MAX_OWNED];
    int owned_count;
};

_Noreturn void job_fail(const char *format, ...) PRINTF_LIKE(1);
#define CHECK(call) job_check(call, #call)
void job_check(cl_int status, const char *call);
double seconds_now(void);

/* Sets job->n to the size for the target's scale, and returns it. */
int job_size(struct job *job, int small, int cpu, int gpu);
void job_own(struct job *job, void *object, void (*release)(void *object));
void *job_memory(struct job *job, size_t size);
void job_release(struct job *job);

/* These functions create a job's data. The host copy of each input is appended to job->inputs. Random
 * floating-point numbers are in [0, 1). */
uint32_t random_word(uint64_t index);
size_t element_size(enum element element);
cl_mem input_from(struct job *job, const void *bytes, size_t size);
cl_mem input_random(struct job *job, enum element element, size_t count);
cl_mem input_image(struct job *job, enum element element, size_t side);
cl_mem output_buffer(struct job *job, enum element element, size_t count, reference_function *reference);
cl_mem output_image(struct job *job, enum element element, size_t side, reference_function *reference);

/* An argument of a kernel. A NULL value stands for local memory. */
struct argument {
    size_t size;
    const void *value;
};

#define ARG(value) ((struct argument){sizeof(__typeof__(value)), (__typeof__(value)[]){value}})
#define ARG_LOCAL(size) ((struct argument){size, NULL})
#define RANGE_1D(size, local_size) ((struct range){{size}, {local_size}})
#define RANGE_2D(width, height, local_width, local_height) \
    ((struct range){{width, height}, {local_width, local_height}})
/* Records the range and the arguments of the job's kernel. The list ends with an argument of size 0. The
 * global size is rounded up to whole work-groups. */
#define LAUNCH(job, range, ...) job_launch(job, range, (struct argument[]){__VA_ARGS__, {0, NULL}})

void job_build_source(struct job *job, const char *source, const char *kernel);
void job_build(struct job *job, const char *file, const char *kernel);
/* Sets the arguments, which end at one of size 0, and rounds the global size up to whole work-groups. */
void job_launch(struct job *job, struct range range, const struct argument *arguments);
/* Sets the arguments that LAUNCH saved. If the row has not built a kernel, this first builds the one that has
 * the row's name, from the file of that name. */
void job_set_up_kernel(struct job *job);
void job_enqueue_kernel(struct job *job);

/* Returns the seconds that `repeats` runs take. */
double job_time(struct job *job, int repeats);
/* Fills the output with values that no kernel computes. */
void job_poison_output(const struct job *job);
void job_check_output(const struct job *job);
/* Poisons the output, runs the job once and checks the result. Returns the seconds that the run took. */
double job_verify(struct job *job);
