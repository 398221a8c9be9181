/* Finds the mock driver and its counters. */
#include "on_mock.h"

#include <dlfcn.h>

atomic_size_t *counter(const char *name)
{
    void *symbol = dlsym(dlopen("libcuda.so.1", RTLD_LAZY), name);
    assert_non_null(symbol);
    return symbol;
}

size_t take(const char *name)
{
    return atomic_exchange(counter(name), 0);
}

void run_on_mock(struct fixture *fixture, void (*function)(cl_device_type), const char *setting)
{
    const char *path = format_text(fixture, "LD_LIBRARY_PATH=%s", built_path(fixture, "tests/mock"));
    assert_succeeded(run_child(fixture, function, STRINGS(path, setting, "WEFT_TUNE=0")));
}
