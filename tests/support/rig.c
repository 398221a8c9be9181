/* Opens a device of Weft's, and keeps the list of what a test must release. */
#include "support/support.h"

struct possession {
    void *object;
    void (*release)(void *object);
    struct possession *next;
};

static void CL_CALLBACK record_message(const char *text, const void *details, size_t size, void *user_data)
{
    struct rig *rig = user_data;

    (void)details;
    (void)size;
    snprintf(rig->message, sizeof rig->message, "%s", text);
}

static cl_platform_id only_platform(void)
{
    cl_platform_id platform;
    char name[256];

    assert_ok(clGetPlatformIDs(1, &platform, NULL));
    assert_ok(clGetPlatformInfo(platform, CL_PLATFORM_NAME, sizeof name, name, NULL));
    if (!getenv("TEST_VENDORS"))
        assert_string_equal(name, "Weft");
    return platform;
}

struct rig *rig_open(cl_device_type type)
{
    struct rig *rig = calloc(1, sizeof *rig);

    assert_non_null(rig);
    if (!type)
        return rig;

    rig->type = type;
    rig->platform = only_platform();
    cl_int status = clGetDeviceIDs(rig->platform, type, 1, &rig->device, NULL);
    if (status == CL_DEVICE_NOT_FOUND) {
        free(rig);
        return NULL;
    }
    assert_ok(status);
    rig->context = clCreateContext(NULL, 1, &rig->device, record_message, rig, &status);
    assert_ok(status);
    rig->queue = clCreateCommandQueueWithProperties(rig->context, rig->device, NULL, &status);
    assert_ok(status);
    return rig;
}

void rig_close(struct rig *rig)
{
    if (rig->queue) {
        clFinish(rig->queue);
        clReleaseCommandQueue(rig->queue);
    }
    while (rig->possessions) {
        struct possession *possession = rig->possessions;
        rig->possessions = possession->next;
        possession->release(possession->object);
        free(possession);
    }
    if (rig->context)
        clReleaseContext(rig->context);
    free(rig);
}

void rig_own(struct rig *rig, void *object, void (*release)(void *object))
{
    struct possession *possession = malloc(sizeof *possession);

    assert_non_null(possession);
    *possession = (struct possession){object, release, rig->possessions};
    rig->possessions = possession;
}

void *host_memory(struct rig *rig, size_t size)
{
    enum { WIDEST_VECTOR = sizeof(cl_double16) };
    void *memory = aligned_alloc(WIDEST_VECTOR, round_up(size + 1, WIDEST_VECTOR));

    assert_non_null(memory);
    rig_own(rig, memory, free);
    return memset(memory, 0, size);
}

char *format_text(struct rig *rig, const char *format, ...)
{
    va_list arguments;
    char *text;

    va_start(arguments, format);
    int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    assert_true(length >= 0);
    rig_own(rig, text, free);
    return text;
}
