/* generated_runner cpu|gpu SECONDS (KERNEL.cl KERNEL.so)...: runs each kernel on the device, between guard
 * pages, and its host build through reference.c, then compares every buffer after every launch. It prints
 * "passed" after each kernel, and stops at the first that fails or takes longer than SECONDS. Comments in the
 * kernel describe the launch:
 *
 *     // dimension GLOBAL LOCAL OFFSET
 *     // launches COUNT
 *     // buffer BYTES zero|random|reals (NAME)    or    // number VALUE    or    // local_memory BYTES
 *
 * A buffer that is also marked "unspecified" is compared with the first launch instead of the host build. */
#include "reference.h"

#include <dlfcn.h>
#include <unistd.h>

enum { EXIT_MISMATCH = 1, EXIT_NO_REFERENCE = 2, EXIT_NO_DEVICE = 77 };

struct buffer {
    const char *name;
    size_t size;
    unsigned char *initial, *expected;
    cl_mem memory;
};

struct trial {
    struct fixture *fixture;
    cl_kernel kernel;
    struct range range;
    unsigned dimensions, launches, argument_count, buffer_count;
    uintptr_t host_arguments[MOST_ARGUMENTS];
    struct buffer buffers[MOST_ARGUMENTS];
};

static void fill(unsigned char *bytes, size_t size, const char *kind, unsigned short seed)
{
    unsigned short state[3] = {1, 2, seed};

    if (strstr(kind, " random"))
        for (size_t i = 0; i < size; i++)
            bytes[i] = (unsigned char)(nrand48(state) >> 16);
    if (strstr(kind, " reals"))
        for (size_t i = 0; i < size / sizeof(float); i++)
            ((float *)bytes)[i] = (float)(erand48(state) * 200 - 100);
}

static void add_argument(struct trial *trial, size_t size, const void *value, uintptr_t on_host)
{
    assert_true(trial->argument_count < MOST_ARGUMENTS);
    assert_ok(clSetKernelArg(trial->kernel, trial->argument_count, size, value));
    trial->host_arguments[trial->argument_count++] = on_host;
}

static void add_buffer(struct trial *trial, size_t size, const char *description)
{
    struct fixture *fixture = trial->fixture;
    struct buffer buffer = {description, size, host_memory(fixture, size), host_memory(fixture, size),
                            make_guarded_buffer(fixture, size, NULL)};

    fill(buffer.initial, size, description, trial->buffer_count);
    memcpy(buffer.expected, buffer.initial, size);
    add_argument(trial, sizeof(cl_mem), &buffer.memory, (uintptr_t)buffer.expected);
    trial->buffers[trial->buffer_count++] = buffer;
}

static void read_line(struct trial *trial, const char *line)
{
    char word[32], *rest;
    int length;

    if (sscanf(line, "// %31s%n", word, &length) != 1)
        return;

    size_t number = strtoull(line + length, &rest, 10);
    if (strcmp(word, "dimension") == 0 && trial->dimensions < 3) {
        trial->range.global[trial->dimensions] = number;
        trial->range.local[trial->dimensions] = strtoull(rest, &rest, 10);
        trial->range.offset[trial->dimensions++] = strtoull(rest, &rest, 10);
    } else if (strcmp(word, "launches") == 0) {
        trial->launches = number;
    } else if (strcmp(word, "buffer") == 0) {
        add_buffer(trial, number, rest);
    } else if (strcmp(word, "number") == 0) {
        add_argument(trial, sizeof(cl_int), &(cl_int){(cl_int)number}, number);
    } else if (strcmp(word, "local_memory") == 0) {
        add_argument(trial, number, NULL, (uintptr_t)host_memory(trial->fixture, number));
    }
}

static size_t sub_group_size(const struct trial *trial)
{
    size_t size;

    assert_ok(clGetKernelSubGroupInfo(
        trial->kernel, trial->fixture->device, CL_KERNEL_MAX_SUB_GROUP_SIZE_FOR_NDRANGE,
        trial->dimensions * sizeof(size_t), trial->range.local, sizeof size, &size, NULL));
    return size;
}

static bool matches(struct fixture *fixture, const struct buffer *buffer, unsigned launch_number)
{
    const unsigned char *actual = read_buffer(fixture, buffer->memory);
    size_t wrong = 0;

    if (launch_number == 1 && strstr(buffer->name, " unspecified"))
        memcpy(buffer->expected, actual, buffer->size);
    for (size_t i = 0; i < buffer->size; i++)
        if (actual[i] != buffer->expected[i] && wrong++ == 0)
            printf("launch %u: mismatch in%s at byte %zu: %#x, not %#x", launch_number, buffer->name, i,
                   actual[i], buffer->expected[i]);
    if (wrong)
        printf("; %zu of %zu bytes differ\n", wrong, buffer->size);
    return !wrong;
}

static bool launch_matches(const struct trial *trial, unsigned launch_number)
{
    const struct buffer *end = trial->buffers + trial->buffer_count;
    bool all_match = true;

    for (const struct buffer *buffer = trial->buffers; buffer < end; buffer++)
        assert_ok(clEnqueueWriteBuffer(trial->fixture->queue, buffer->memory, CL_TRUE, 0, buffer->size,
                                       buffer->initial, 0, NULL, NULL));
    launch(trial->fixture, trial->kernel, trial->range);
    for (const struct buffer *buffer = trial->buffers; buffer < end; buffer++)
        all_match &= matches(trial->fixture, buffer, launch_number);
    return all_match;
}

static int run_kernel(cl_device_type type, const char *source_path, const char *library_path)
{
    void *library = dlopen(library_path, RTLD_NOW);
    void *on_host = library ? dlsym(library, "generated") : NULL;

    if (!on_host) {
        fprintf(stderr, "%s\n", dlerror());
        return EXIT_NO_REFERENCE;
    }

    struct fixture *fixture = fixture_open(type);
    char *source = read_file(fixture, source_path, NULL);
    struct trial trial = {fixture, build_kernel(fixture, source, "-cl-std=CL3.0 -w"), .launches = 1};
    bool uses_sub_groups = strstr(source, "sub_group_");
    for (char *line; (line = strsep(&source, "\n"));)
        read_line(&trial, line);
    reference_run(on_host, trial.host_arguments, trial.range, uses_sub_groups ? sub_group_size(&trial) : 1);

    bool all_match = true;
    for (unsigned i = 1; i <= trial.launches && all_match; i++)
        all_match = launch_matches(&trial, i);
    fixture_close(fixture);
    return all_match ? EXIT_SUCCESS : EXIT_MISMATCH;
}

int main(int argc, char **argv)
{
    if (argc < 5 || argc % 2 == 0) {
        fprintf(stderr, "usage: generated_runner cpu|gpu SECONDS (KERNEL.cl KERNEL.so)...\n");
        return EXIT_NO_REFERENCE;
    }
    setenv("CMOCKA_TEST_ABORT", "1", 1); /* Makes a failed assertion print its message outside a test. */

    /* This context keeps the device open from one kernel to the next. */
    struct fixture *fixture =
        fixture_open(strcmp(argv[1], "gpu") == 0 ? CL_DEVICE_TYPE_GPU : CL_DEVICE_TYPE_CPU);
    if (!fixture)
        return EXIT_NO_DEVICE;

    int status = EXIT_SUCCESS;
    for (int i = 3; i < argc && status == EXIT_SUCCESS; i += 2) {
        alarm(strtoul(argv[2], NULL, 10));
        status = run_kernel(fixture->type, argv[i], argv[i + 1]);
        if (status == EXIT_SUCCESS)
            puts("passed");
        fflush(stdout);
    }
    fixture_close(fixture);
    return status;
}
