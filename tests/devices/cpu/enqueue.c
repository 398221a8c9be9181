/* Tests kernels that enqueue kernels. */
#include "support/support.h"

#include <pthread.h>

enum { RESULTS = 8 };

static void release_queue(void *queue)
{
    clReleaseCommandQueue(queue);
}

static cl_command_queue create_default_queue(const struct fixture *fixture)
{
    cl_queue_properties properties[] = {
        CL_QUEUE_PROPERTIES,
        CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE | CL_QUEUE_ON_DEVICE | CL_QUEUE_ON_DEVICE_DEFAULT, 0};
    return clCreateCommandQueueWithProperties(fixture->context, fixture->device, properties, NULL);
}

static cl_command_queue make_default_queue(struct fixture *fixture)
{
    cl_command_queue queue = create_default_queue(fixture);
    assert_non_null(queue);
    fixture_own(fixture, queue, release_queue);
    return queue;
}

static void check(struct fixture *fixture, const char *source, const char *options, size_t items,
                  const cl_int expected[RESULTS])
{
    make_default_queue(fixture);
    cl_mem out = make_buffer(fixture, RESULTS * sizeof(cl_int), NULL);
    RUN_KERNEL(fixture, build_kernel(fixture, source, options), RANGE(items, 0), ARG(out));
    assert_buffer(fixture, out, expected, RESULTS);
}

static void each_item_enqueues_with_its_own_captures(void **state)
{
    check(*state, SOURCE(kernel void k(global int *out) {
        int i = get_global_id(0);
        double4 wide = (double4)(i, 0, 0, 100);
        if (i != 5)
            enqueue_kernel(get_default_queue(), CLK_ENQUEUE_FLAGS_NO_WAIT, ndrange_1D(i), ^{
              atomic_add(out + i, (int)(wide.x + wide.w));
            });
    }),
          "-cl-std=CL2.0", RESULTS, (cl_int[]){0, 101, 204, 309, 416, 0, 636, 749});
}

static void child_flushes_denormals_as_its_parent_does(void **state)
{
    check(*state, SOURCE(kernel void k(global int *out) {
        out[0] = as_int(as_float(out[2] + 1) * 2);
        enqueue_kernel(get_default_queue(), 0, ndrange_1D(1), ^{
          out[1] = as_int(as_float(out[2] + 1) * 2);
        });
    }),
          "-cl-std=CL2.0 -cl-denorms-are-zero", 1, (cl_int[RESULTS]){0});
}

static void host_waits_for_the_whole_tree(void **state)
{
    check(*state,
          SOURCE(
              void descend(global int *out, int depth) {
                  atomic_inc(out + depth);
                  if (depth < 7)
                      enqueue_kernel(get_default_queue(), CLK_ENQUEUE_FLAGS_WAIT_KERNEL, ndrange_1D(3), ^{
                        descend(out, depth + 1);
                      });
              } kernel void k(global int *out) { descend(out, 0); }),
          "-cl-std=CL3.0", 1, (cl_int[]){1, 3, 9, 27, 81, 243, 729, 2187});
}

static void events_order_children_after_grandchildren(void **state)
{
    check(*state, SOURCE(kernel void k(global int *out) {
        queue_t queue = get_default_queue();
        clk_event_t gate = create_user_event(), first, marker;
        enqueue_kernel(queue, 0, ndrange_1D(1), 1, &gate, &first, ^{
          enqueue_kernel(queue, 0, ndrange_1D(1), ^{
            out[1] = out[0] + 1;
          });
        });
        enqueue_marker(queue, 1, &first, &marker);
        enqueue_kernel(queue, 0, ndrange_1D(1), 1, &marker, NULL, ^{
          out[2] = out[1] + 1;
        });
        enqueue_kernel(queue, 0, ndrange_1D(1), ^{
          out[0] = 10;
          set_user_event_status(gate, CL_COMPLETE);
          release_event(gate);
        });
        release_event(first);
        release_event(marker);
    }),
          "-cl-std=CL2.0", 1, (cl_int[RESULTS]){10, 11, 12});
}

static void blocks_get_local_memory_and_their_range(void **state)
{
    check(*state, SOURCE(kernel void k(global int *out) {
        enqueue_kernel(
            get_default_queue(), 0, ndrange_1D(1, 7, 4),
            ^(local void *first, local void *second) {
              local int *a = first, *b = second;
              size_t i = get_local_id(0), last = get_local_size(0) - 1;
              a[i] = get_global_id(0);
              b[i] = 100;
              barrier(CLK_LOCAL_MEM_FENCE);
              out[get_global_id(0)] = a[last - i] + b[last - i];
            },
            16u, 16u);
    }),
          "-cl-std=CL2.0", 1, (cl_int[]){0, 104, 103, 102, 101, 107, 106, 105});
}

static void refusals_are_precise_only_for_debugging(void **state)
{
    static const char source[] = SOURCE(kernel void k(global int *out) {
        queue_t queue = get_default_queue(), none = CLK_NULL_QUEUE;
        clk_event_t event = CLK_NULL_EVENT;
        out[0] = enqueue_kernel(none, 0, ndrange_1D(1), ^{
          out[7] = 1;
        });
        out[1] = enqueue_kernel(queue, 0, ndrange_1D(1 << 20, 1 << 20), ^{
          out[7] = 1;
        });
        out[2] = enqueue_kernel(queue, 0, ndrange_1D(1), 1, &event, NULL, ^{
          out[7] = 1;
        });
        out[3] = enqueue_kernel(
            queue, 0, ndrange_1D(1),
            ^(local void *p) {
              out[7] = 1;
            },
            0u);
        out[4] = enqueue_kernel(
            queue, 0, ndrange_1D(1),
            ^(local void *p) {
              out[7] = 1;
            },
            1u << 30);
    });
    check(*state, source, "-cl-std=CL2.0 -g", 1, (cl_int[RESULTS]){-102, -160, -57, -51, -5});
    check(*state, source, "-cl-std=CL2.0", 1, (cl_int[RESULTS]){-101, -101, -101, -101, -101});
}

static void child_that_cannot_run_fails_the_launch(void **state)
{
    struct fixture *fixture = *state;
    cl_kernel kernel = build_kernel(fixture, SOURCE(kernel void k(global int *out, queue_t queue, int fails) {
                                        clk_event_t gate = create_user_event();
                                        enqueue_kernel(queue, 0, ndrange_1D(1), 1, &gate, NULL, ^{
                                          *out = 1;
                                        });
                                        if (fails)
                                            set_user_event_status(gate, -1);
                                    }),
                                    "-cl-std=CL2.0");
    assert_status(clSetKernelArg(kernel, 1, sizeof(cl_command_queue), &fixture->queue),
                  CL_INVALID_DEVICE_QUEUE);
    for (cl_int fails = 0; fails < 2; fails++) {
        cl_mem out = make_buffer(fixture, sizeof(cl_int), NULL);
        cl_event event;
        SET_ARGUMENTS(kernel, ARG(out), ARG(make_default_queue(fixture)), ARG(fails));
        assert_ok(clEnqueueTask(fixture->queue, kernel, 0, NULL, &event));
        cl_int status = CL_QUEUED;
        while (status > CL_COMPLETE)
            assert_ok(clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status, NULL));
        assert_status(status, CL_OUT_OF_RESOURCES);
        assert_contains(fixture->message, fails ? "an event that failed" : "never completes");
        assert_buffer(fixture, out, (cl_int[]){0}, 1);
        clReleaseEvent(event);
    }
}

static void print_from_a_child(cl_device_type type)
{
    struct fixture *fixture = fixture_open(type);
    make_default_queue(fixture);
    cl_image_format format = {CL_R, CL_SIGNED_INT32};
    cl_image_desc shape = {.image_type = CL_MEM_OBJECT_IMAGE1D, .image_width = 2};
    cl_mem image =
        clCreateImage(fixture->context, CL_MEM_COPY_HOST_PTR, &format, &shape, (cl_int[]){7, 8}, NULL);
    cl_kernel kernel =
        build_kernel(fixture,
                     "global int shared = 5; kernel void k(read_only image1d_t image) {"
                     "    shared++;"
                     "    enqueue_kernel(get_default_queue(), 0, ndrange_1D(1),"
                     "                   ^{ printf(\"%d %d\\n\", shared, read_imagei(image, 1).x); });"
                     "}",
                     "-cl-std=CL2.0");
    RUN_KERNEL(fixture, kernel, RANGE(1, 1), ARG(image));
    clReleaseMemObject(image);
    fixture_close(fixture);
}

static void child_shares_variables_images_and_output(void **state)
{
    struct child child = run_child(*state, print_from_a_child, NULL);
    assert_succeeded(child);
    assert_string_equal(child.output, "6 8\n");
}

/* Creates and releases the default device queue many times. Returns NULL after a failure. */
static void *take_and_release_default_queue(void *fixture)
{
    for (int i = 0; i < 100000; i++)
        if (clReleaseCommandQueue(create_default_queue(fixture)) != CL_SUCCESS)
            return NULL;
    return fixture;
}

static void threads_share_a_default_queue_that_comes_and_goes(void **state)
{
    pthread_t other;
    void *others_result = NULL;

    assert_int_equal(pthread_create(&other, NULL, take_and_release_default_queue, *state), 0);
    void *result = take_and_release_default_queue(*state);
    pthread_join(other, &others_result);
    assert_true(result && others_result);
}

int main(int argc, char **argv)
{
    return RUN_TESTS(
        argc, argv, ON_CPU(each_item_enqueues_with_its_own_captures), ON_CPU(host_waits_for_the_whole_tree),
        ON_CPU(events_order_children_after_grandchildren), ON_CPU(blocks_get_local_memory_and_their_range),
        ON_CPU(refusals_are_precise_only_for_debugging), ON_CPU(child_that_cannot_run_fails_the_launch),
        ON_CPU(child_shares_variables_images_and_output), ON_CPU(child_flushes_denormals_as_its_parent_does),
        ON_CPU(threads_share_a_default_queue_that_comes_and_goes));
}
