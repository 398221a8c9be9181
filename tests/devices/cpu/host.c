/* Tests that a kernel and the application's thread on which it runs do not disturb each other's state. */
#include "support/support.h"

#include <fenv.h>
#include <sys/prctl.h>

enum { ITEMS = 64 };

/* With one compute unit, the thread that waits runs the launch. */
static void on_own_thread(struct fixture *fixture, void (*function)(cl_device_type))
{
    assert_succeeded(run_child(fixture, function, STRINGS("WEFT_CPU_THREADS=1", "WEFT_TUNE=0")));
}

static void divide_in_other_mode(cl_device_type type)
{
    struct fixture *fixture = fixture_open(type);
    const char *source = SOURCE(
        kernel void k(global float *p, float three) { p[0] = 1 / three, p[1] = FLT_MIN / (three + 1); });
    cl_mem out = make_buffer(fixture, sizeof(cl_uint[2]), NULL);
    for (int flushes = 0; flushes < 2; flushes++) {
        cl_kernel kernel = build_kernel(fixture, source, flushes ? "-cl-denorms-are-zero" : "");
        for (int round = 0; round < 3; round++) {
            fesetround(FE_DOWNWARD);
            feclearexcept(FE_ALL_EXCEPT);
            RUN_KERNEL(fixture, kernel, RANGE(1, 1), ARG(out), ARG(3.0F));
            assert_ok(clFinish(fixture->queue));
            assert_int_equal(fegetround(), FE_DOWNWARD);
            assert_false(fetestexcept(FE_UNDERFLOW));
            fesetround(FE_TONEAREST);
            assert_buffer(fixture, out, ((cl_uint[]){0x3eaaaaab, flushes ? 0 : 0x200000}), 2);
        }
    }
    fixture_close(fixture);
}

static void floating_point_modes_stay_apart(void **state)
{
    on_own_thread(*state, divide_in_other_mode);
}

/* Where the processor lacks SVE, both calls of prctl fail, and the kernel must simply be right. */
static void gather_with_other_length(cl_device_type type)
{
    enum { SET_SVE_LENGTH = 50, GET_SVE_LENGTH = 51 };
    struct fixture *fixture = fixture_open(type);
    cl_int indices[ITEMS], expected[ITEMS];
    for (int i = 0; i < ITEMS; i++)
        indices[i] = i * 5 % ITEMS, expected[i] = i * 25 % ITEMS;
    cl_kernel kernel = build_kernel(fixture, SOURCE(kernel void k(global int *out, global const int *in) {
                                        out[get_global_id(0)] = in[in[get_global_id(0)]];
                                    }),
                                    NULL);
    cl_mem in = make_guarded_buffer(fixture, sizeof indices, indices);

    int length = prctl(SET_SVE_LENGTH, prctl(GET_SVE_LENGTH) == 16 ? 32UL : 16UL);
    for (int round = 0; round < 3; round++) {
        cl_mem out = make_guarded_buffer(fixture, sizeof expected, NULL);
        RUN_KERNEL(fixture, kernel, RANGE(ITEMS, ITEMS), ARG(out), ARG(in));
        assert_buffer(fixture, out, expected, ITEMS);
        assert_int_equal(prctl(GET_SVE_LENGTH), length);
    }
    fixture_close(fixture);
}

static void thread_may_have_another_vector_length(void **state)
{
    on_own_thread(*state, gather_with_other_length);
}

int main(int argc, char **argv)
{
    return RUN_TESTS(argc, argv, ON_CPU(floating_point_modes_stay_apart),
                     ON_CPU(thread_may_have_another_vector_length));
}
