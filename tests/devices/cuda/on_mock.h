/* Runs tests in a child that has the mock driver, and reads the mock's counters. */
#pragma once

#include "support/objects.h"

atomic_size_t *counter(const char *name);

/* Returns how much a counter has gained since the last call. */
size_t take(const char *name);

void run_on_mock(struct fixture *fixture, void (*function)(cl_device_type), const char *setting);

/* Defines the test `name`, whose body follows and runs on a fixture for the first of the mock's GPUs. */
#define ON_MOCK(name, gpus)                                         \
    static void name##_body(struct fixture *fixture);               \
    static void name##_child(cl_device_type type)                   \
    {                                                               \
        (void)type;                                                 \
        struct fixture *fixture = fixture_open(CL_DEVICE_TYPE_GPU); \
        name##_body(fixture);                                       \
        fixture_close(fixture);                                     \
    }                                                               \
    static void name(void **state)                                  \
    {                                                               \
        run_on_mock(*state, name##_child, "MOCK_GPUS=" #gpus);      \
    }                                                               \
    static void name##_body(struct fixture *fixture)
