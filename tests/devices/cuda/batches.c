/* Tests which launches the GPU back end holds back for a batch, and that graphs run what was enqueued. */
#include "devices/cuda/stream/predictor.h"
#include "support/support.h"

#include <dlfcn.h>
#include <stdatomic.h>

enum { NO_GRAPHS = 77 };

/* Real addresses differ between processes, and in some they would collide in the predictor's table. */
static const void *kernel_numbered(uintptr_t number)
{
    return (const void *)(4096 + 64 * number);
}

/* Feeds a run to the predictor, with a letter for each kernel. Returns a '+' for each launch that is expected
 * to be followed, and a '.' for each other. */
static const char *predict(struct fixture *fixture, struct predictor *predictor, const char *run,
                           bool is_pause)
{
    char *marks = format_text(fixture, "%s", run);
    for (char *mark = marks; *mark; mark++)
        *mark = predictor_add(predictor, kernel_numbered(*mark)) ? '+' : '.';
    predictor_end_run(predictor, is_pause);
    return marks;
}

static void the_last_launch_of_a_run_is_not_held_back(void **state)
{
    static struct predictor predictor;
    assert_string_equal(predict(*state, &predictor, "abcb", false), "....");
    assert_string_equal(predict(*state, &predictor, "abcb", false), "....");
    assert_string_equal(predict(*state, &predictor, "abcb", false), "+++.");
    assert_string_equal(predict(*state, &predictor, "abdb", false), "++..");
}

static void a_pause_is_remembered_but_one_interruption_is_not(void **state)
{
    static struct predictor predictor;
    for (int i = 0; i < 3; i++)
        predict(*state, &predictor, "abcd", false);
    predict(*state, &predictor, "ab", false);
    assert_string_equal(predict(*state, &predictor, "abcd", false), "+++.");
    predict(*state, &predictor, "ab", true);
    assert_string_equal(predict(*state, &predictor, "abcd", false), "+.+.");
}

static void an_endless_loop_is_cut_between_its_iterations(void **state)
{
    (void)state;
    static struct predictor predictor;
    for (int i = 0; i < 1000; i++) {
        const void *kernel = kernel_numbered(i % 7);
        assert_int_equal(predictor_starts_run(&predictor, kernel), i % 28 == 0);
        assert_int_equal(predictor_add(&predictor, kernel), i >= 2 * 28);
    }
}

static uint32_t read_counter(const char *name)
{
    return *(_Atomic uint32_t *)dlsym(dlopen("libcuda.so.1", RTLD_LAZY), name);
}

/* Most launches repeat exactly, and some change their size or their offset, have an event, or meet a fill.
 * The queue is retained and released after each, as C++ wrappers do. */
static void launch_in_a_loop(cl_device_type type)
{
    struct fixture *fixture = fixture_open(CL_DEVICE_TYPE_GPU);
    cl_mem buffer = make_buffer(fixture, 4096, NULL);
    cl_kernel kernels[2];
    for (int i = 0; i < 2; i++) {
        const char *source = "kernel void k(global int *p) { p[get_local_id(0)] += %d; }";
        kernels[i] =
            SET_ARGUMENTS(build_kernel(fixture, format_text(fixture, source, i + 1), NULL), ARG(buffer));
    }
    uint32_t expected = 0;
    for (size_t step = 0; step < 20000; step++) {
        size_t group = 32, size = step % 97 ? 64 : 96, offset = step % 5 == 1 ? step : 1;
        cl_event event = NULL;
        assert_ok(clEnqueueNDRangeKernel(fixture->queue, kernels[step % 5 < 2], 1, &offset, &size, &group, 0,
                                         NULL, step % 10 == 3 ? &event : NULL));
        assert_ok(clRetainCommandQueue(fixture->queue));
        assert_ok(clReleaseCommandQueue(fixture->queue));
        expected = expected * 31 + offset * 8 + size / group;
        if (step % 1000 == 503) {
            assert_ok(clWaitForEvents(1, &event));
            assert_int_equal(read_counter("mock_launch_digest"), expected);
        }
        if (event)
            clReleaseEvent(event);
        if (step % 300 == 0)
            assert_ok(clEnqueueFillBuffer(fixture->queue, buffer, &type, 4, 0, 4, 0, NULL, NULL));
    }
    assert_ok(clFinish(fixture->queue));
    assert_int_equal(read_counter("mock_launch_digest"), expected);
    fixture_close(fixture);
    exit(read_counter("mock_graph_launches") ? EXIT_SUCCESS : NO_GRAPHS);
}

/* On a machine that is too slow, every launch follows a pause, and no graph is made. */
static void graphs_run_the_launches_that_were_enqueued(void **state)
{
    const char *path = format_text(*state, "LD_LIBRARY_PATH=%s", built_path(*state, "tests/mock"));
    struct child child = run_child(*state, launch_in_a_loop, STRINGS(path, "WEFT_TUNE=0"));
    if (child.status == NO_GRAPHS)
        skip();
    assert_succeeded(child);
}

int main(int argc, char **argv)
{
    return RUN_TESTS(argc, argv, ON_CPU(the_last_launch_of_a_run_is_not_held_back),
                     ON_CPU(a_pause_is_remembered_but_one_interruption_is_not),
                     ON_CPU(an_endless_loop_is_cut_between_its_iterations),
                     ON_CPU(graphs_run_the_launches_that_were_enqueued));
}
