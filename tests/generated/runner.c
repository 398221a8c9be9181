/* generated_runner cpu|gpu KERNEL.cl KERNEL.so: runs a kernel on the device, between guard pages, and its
 * host build through reference.c, then compares every buffer. Comments in the kernel describe the launch:
 *
 *     // dimension GLOBAL LOCAL OFFSET
 *     // launches COUNT
 *     // setting NAME=VALUE    (unless the environment has it already)
 *     // buffer BYTES zero|random|reals (NAME)    or    // number VALUE    or    // local_memory BYTES
 */
#include "generated/reference.h"

#include <dlfcn.h>

enum { EXIT_MISMATCH = 1, EXIT_NO_REFERENCE = 2, EXIT_NO_DEVICE = 77 };

struct buffer {
    const char *name;
    size_t size;
    unsigned char *initial, *expected;
    cl_mem memory;
};

struct trial {
    struct rig *rig;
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
    struct rig *rig = trial->rig;
    struct buffer buffer = {description, size, host_memory(rig, size), host_memory(rig, size),
                            make_guarded_buffer(rig, size, NULL)};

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
        add_argument(trial, number, NULL, (uintptr_t)host_memory(trial->rig, number));
    }
}

static void apply_settings(const char *source)
{
    char name[64], value[64];

    for (const char *at = source; (at = strstr(at, "// setting ")); at++)
        if (sscanf(at, "// setting %63[^=]=%63[^\n]", name, value) == 2)
            setenv(name, value, 0);
}

static size_t sub_group_size(const struct trial *trial)
{
    size_t size;

    assert_ok(clGetKernelSubGroupInfo(
        trial->kernel, trial->rig->device, CL_KERNEL_MAX_SUB_GROUP_SIZE_FOR_NDRANGE,
        trial->dimensions * sizeof(size_t), trial->range.local, sizeof size, &size, NULL));
    return size;
}

static bool matches(struct rig *rig, const struct buffer *buffer)
{
    const unsigned char *actual = read_buffer(rig, buffer->memory);
    size_t wrong = 0;

    for (size_t i = 0; i < buffer->size; i++)
        if (actual[i] != buffer->expected[i] && wrong++ == 0)
            printf("mismatch in%s at byte %zu: %#x, not %#x", buffer->name, i, actual[i],
                   buffer->expected[i]);
    if (wrong)
        printf("; %zu of %zu bytes differ\n", wrong, buffer->size);
    return !wrong;
}

static bool launch_matches(const struct trial *trial)
{
    const struct buffer *end = trial->buffers + trial->buffer_count;
    bool all_match = true;

    for (const struct buffer *buffer = trial->buffers; buffer < end; buffer++)
        assert_ok(clEnqueueWriteBuffer(trial->rig->queue, buffer->memory, CL_TRUE, 0, buffer->size,
                                       buffer->initial, 0, NULL, NULL));
    launch(trial->rig, trial->kernel, trial->range);
    for (const struct buffer *buffer = trial->buffers; buffer < end; buffer++)
        all_match &= matches(trial->rig, buffer);
    return all_match;
}

int main(int argc, char **argv)
{
    void *library = argc == 4 ? dlopen(argv[3], RTLD_NOW) : NULL;
    void *on_host = library ? dlsym(library, "generated") : NULL;

    if (!on_host) {
        fprintf(stderr, "%s\n",
                argc == 4 ? dlerror() : "usage: generated_runner cpu|gpu KERNEL.cl KERNEL.so");
        return EXIT_NO_REFERENCE;
    }
    setenv("CMOCKA_TEST_ABORT", "1", 1); /* Makes a failed assertion print its message outside a test. */

    struct rig *host = rig_open(0);
    char *source = read_file(host, argv[2], NULL);
    apply_settings(source);

    struct rig *rig = rig_open(strcmp(argv[1], "gpu") == 0 ? CL_DEVICE_TYPE_GPU : CL_DEVICE_TYPE_CPU);
    if (!rig) {
        rig_close(host);
        return EXIT_NO_DEVICE;
    }

    struct trial trial = {rig, build_kernel(rig, source, "-cl-std=CL3.0 -w"), .launches = 1};
    bool uses_sub_groups = strstr(source, "sub_group_");
    for (char *line; (line = strsep(&source, "\n"));)
        read_line(&trial, line);
    reference_run(on_host, trial.host_arguments, trial.range, uses_sub_groups ? sub_group_size(&trial) : 1);

    bool all_match = true;
    for (unsigned i = 0; i < trial.launches && all_match; i++)
        all_match = launch_matches(&trial);
    rig_close(rig);
    rig_close(host);
    return all_match ? EXIT_SUCCESS : EXIT_MISMATCH;
}
