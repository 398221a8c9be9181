/* The fixture: opens a context and a queue on a device, and keeps the list of cleanups to run when the test
 * ends. */
#include "support/internal.h"

#include <pthread.h>

struct cleanup {
    void *object;
    void (*release)(void *object);
    struct cleanup *next;
};

/* Several threads may report errors at once. */
static void CL_CALLBACK record_message(const char *text, const void *details, size_t size, void *user_data)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    struct fixture *fixture = user_data;

    (void)details;
    (void)size;
    pthread_mutex_lock(&lock);
    snprintf(fixture->message, sizeof fixture->message, "%s", text);
    pthread_mutex_unlock(&lock);
}

struct fixture *fixture_open(cl_device_type type)
{
    struct fixture *fixture = calloc(1, sizeof *fixture);

    assert_non_null(fixture);
    if (!type)
        return fixture;

    cl_uint index = type == chosen_device.type ? chosen_device.index : 0;
    fixture->type = type;
    fixture->platform = find_platform();
    fixture->device = find_device((struct device_choice){type, index});
    if (!fixture->device) {
        free(fixture);
        return NULL;
    }

    cl_int status;
    fixture->context = clCreateContext(NULL, 1, &fixture->device, record_message, fixture, &status);
    assert_ok(status);
    fixture->queue = clCreateCommandQueueWithProperties(fixture->context, fixture->device, NULL, &status);
    assert_ok(status);
    return fixture;
}

void fixture_close(struct fixture *fixture)
{
    if (fixture->queue) {
        clFinish(fixture->queue);
        clReleaseCommandQueue(fixture->queue);
    }
    while (fixture->cleanups) {
        struct cleanup *cleanup = fixture->cleanups;
        fixture->cleanups = cleanup->next;
        cleanup->release(cleanup->object);
        free(cleanup);
    }
    if (fixture->context)
        clReleaseContext(fixture->context);
    free(fixture);
}

void fixture_own(struct fixture *fixture, void *object, void (*release)(void *object))
{
    struct cleanup *cleanup = malloc(sizeof *cleanup);

    assert_non_null(cleanup);
    *cleanup = (struct cleanup){object, release, fixture->cleanups};
    fixture->cleanups = cleanup;
}

void *host_memory(struct fixture *fixture, size_t size)
{
    enum { WIDEST_VECTOR = sizeof(cl_double16) };
    void *memory = aligned_alloc(WIDEST_VECTOR, round_up(size + 1, WIDEST_VECTOR));

    assert_non_null(memory);
    fixture_own(fixture, memory, free);
    return memset(memory, 0, size);
}

char *format_text(struct fixture *fixture, const char *format, ...)
{
    va_list arguments;
    char *text;

    va_start(arguments, format);
    int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    assert_true(length >= 0);
    fixture_own(fixture, text, free);
    return text;
}
