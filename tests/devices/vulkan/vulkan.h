/* What the tests of the Vulkan back end share. They run under build/tests/on_lavapipe. */
#pragma once

#include "mock/mock.h"
#include "support/objects.h"

#include <dlfcn.h>

enum { MIB = 1 << 20 };

/* Returns the state of the mock, which this loads if the Vulkan loader has not. */
static inline struct mock_state *mock_driver(struct fixture *fixture)
{
    struct mock_state *state =
        dlsym(dlopen(built_path(fixture, "tests/vulkan/libvulkan_mock.so"), RTLD_NOW), "mock_state");
    assert_non_null(state);
    return state;
}

/* Defines the test `name`, whose body follows and runs in a child, on a fixture for the GPU. The further
 * arguments are the child's settings. */
#define IN_CHILD(name, ...)                                                      \
    static void name##_body(struct fixture *fixture);                            \
    static void name##_child(cl_device_type type)                                \
    {                                                                            \
        (void)type;                                                              \
        struct fixture *fixture = fixture_open(CL_DEVICE_TYPE_GPU);              \
        assert_non_null(fixture);                                                \
        name##_body(fixture);                                                    \
        fixture_close(fixture);                                                  \
    }                                                                            \
    static void name(void **state)                                               \
    {                                                                            \
        assert_succeeded(run_child(*state, name##_child, STRINGS(__VA_ARGS__))); \
    }                                                                            \
    static void name##_body(struct fixture *fixture)

static inline cl_kernel increment_kernel(struct fixture *fixture)
{
    return build_kernel(fixture, "kernel void increment(global int *p) { p[get_global_id(0)]++; }", NULL);
}
