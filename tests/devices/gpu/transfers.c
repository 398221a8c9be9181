/* Tests transfers to and from any GPU and their order, with sizes on each side of the thresholds at which the
 * back ends change their methods. */
#include "support/support.h"

#include <pthread.h>
#include <unistd.h>

static const size_t sizes[] = {1, 4, 65536, 65537, 262145, (1 << 20) + 3, (4 << 20) + 1, (21 << 20) + 77};

static unsigned char *noise(struct fixture *fixture, size_t size, uint32_t seed)
{
    unsigned char *bytes = host_memory(fixture, size);
    for (size_t i = 0; i < size; i++) {
        seed = seed * 1664525 + 1013904223;
        bytes[i] = seed >> 24;
    }
    return bytes;
}

static void release_queue(void *queue)
{
    clReleaseCommandQueue(queue);
}

static cl_command_queue make_queue(struct fixture *fixture, cl_command_queue_properties properties)
{
    cl_command_queue queue = clCreateCommandQueue(fixture->context, fixture->device, properties, NULL);
    assert_non_null(queue);
    fixture_own(fixture, queue, release_queue);
    return queue;
}

static void blocking_round_trips_keep_every_byte(void **state)
{
    struct fixture *fixture = *state;
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        cl_mem buffer = make_buffer(fixture, sizes[i] + 2, NULL),
               copy = make_buffer(fixture, sizes[i] + 2, NULL);
        unsigned char *expected = noise(fixture, sizes[i] + 2, i);
        expected[0] = expected[sizes[i] + 1] = 0;
        assert_ok(
            clEnqueueWriteBuffer(fixture->queue, buffer, CL_TRUE, 1, sizes[i], expected + 1, 0, NULL, NULL));
        assert_ok(clEnqueueCopyBuffer(fixture->queue, buffer, copy, 0, 0, sizes[i] + 2, 0, NULL, NULL));
        assert_buffer(fixture, copy, expected, sizes[i] + 2);
    }
}

static void tiny_reads_return_any_byte(void **state)
{
    struct fixture *fixture = *state;
    cl_mem buffer = make_buffer(fixture, 4, NULL);
    for (cl_uint byte = 0; byte < 256; byte++) {
        cl_uint expected = byte << byte % 4 * 8, actual = ~expected;
        assert_ok(clEnqueueWriteBuffer(fixture->queue, buffer, CL_FALSE, 0, 4, &expected, 0, NULL, NULL));
        assert_ok(clEnqueueReadBuffer(fixture->queue, buffer, CL_TRUE, 0, 4, &actual, 0, NULL, NULL));
        assert_int_equal(actual, expected);
    }
}

/* Reads a buffer into host memory and writes that memory to the GPU again, with no wait on the host in
 * between. */
static void relay(struct fixture *fixture, const cl_command_queue *queues, size_t queue_count, size_t size)
{
    enum { HOPS = 5 };
    unsigned char *expected = noise(fixture, size, size),
                  *passing = memcpy(host_memory(fixture, size), expected, size), *actual = NULL;
    cl_event last = NULL;
    for (size_t hop = 0, turn = 0; hop < HOPS; hop++) {
        cl_mem first = make_buffer(fixture, size, NULL), second = make_buffer(fixture, size, NULL);
        cl_event written, copied;
        assert_ok(clEnqueueWriteBuffer(queues[turn++ % queue_count], first, CL_FALSE, 0, size, passing,
                                       last != NULL, last ? &last : NULL, &written));
        assert_ok(clEnqueueCopyBuffer(queues[turn++ % queue_count], first, second, 0, 0, size, 1, &written,
                                      &copied));
        if (last)
            clReleaseEvent(last);
        passing = actual = host_memory(fixture, size);
        assert_ok(clEnqueueReadBuffer(queues[turn++ % queue_count], second, CL_FALSE, 0, size, passing, 1,
                                      &copied, &last));
        clReleaseEvent(written);
        clReleaseEvent(copied);
    }
    assert_ok(clWaitForEvents(1, &last));
    clReleaseEvent(last);
    assert_elements(actual, expected, size);
}

static void one_queue_orders_uses_of_host_memory(void **state)
{
    struct fixture *fixture = *state;
    for (size_t i = 0; i + 1 < COUNT_OF(sizes); i++)
        relay(fixture, &fixture->queue, 1, sizes[i]);
}

static void events_order_uses_of_host_memory_across_queues(void **state)
{
    struct fixture *fixture = *state;
    cl_command_queue queues[] = {fixture->queue, make_queue(fixture, CL_QUEUE_PROFILING_ENABLE),
                                 make_queue(fixture, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE),
                                 make_queue(fixture, 0)};
    for (size_t i = 0; i + 1 < COUNT_OF(sizes); i++) {
        relay(fixture, queues, 2, sizes[i]);
        relay(fixture, queues, COUNT_OF(queues), sizes[i]);
    }
}

static void command_follows_transfers_of_several_queues(void **state)
{
    enum { QUEUES = 3, PART = 1 << 20 };
    struct fixture *fixture = *state;
    size_t size = (size_t)QUEUES * PART;
    unsigned char *expected = noise(fixture, size, 7);
    cl_mem parts = make_buffer(fixture, size, NULL), whole = make_buffer(fixture, size, NULL);
    cl_event written[QUEUES];
    assert_ok(clEnqueueCopyBuffer(fixture->queue, whole, parts, 0, 0, size, 0, NULL, NULL));
    assert_ok(clFinish(fixture->queue));
    for (size_t i = 0; i < QUEUES; i++)
        assert_ok(clEnqueueWriteBuffer(make_queue(fixture, 0), parts, CL_FALSE, i * PART, PART,
                                       expected + i * PART, 0, NULL, &written[i]));
    assert_ok(clEnqueueCopyBuffer(fixture->queue, parts, whole, 0, 0, size, QUEUES, written, NULL));
    assert_buffer(fixture, whole, expected, size);
    for (size_t i = 0; i < QUEUES; i++)
        clReleaseEvent(written[i]);
}

static void regions_are_cut_along_every_dimension(void **state)
{
    struct fixture *fixture = *state;
    static const size_t regions[][3] = {{3, 5, 7},
                                        {300000, 3, 2},
                                        {1000, 700, 2},
                                        {17, 19, 2000},
                                        {2000, 1500, 2}},
                        origin[3] = {1, 2, 1}, zero[3];
    for (size_t i = 0; i < COUNT_OF(regions); i++) {
        const size_t *region = regions[i];
        size_t row = region[0] + 5, slice = row * (region[1] + 3), size = slice * (region[2] + 1),
               packed_size = region[0] * region[1] * region[2];
        unsigned char *packed = noise(fixture, packed_size, i), *expected = host_memory(fixture, size),
                      *actual = host_memory(fixture, packed_size);
        for (size_t z = 0; z < region[2]; z++)
            for (size_t y = 0; y < region[1]; y++)
                memcpy(expected + (z + 1) * slice + (y + 2) * row + 1,
                       packed + (z * region[1] + y) * region[0], region[0]);

        cl_mem buffer = make_buffer(fixture, size, NULL);
        assert_ok(clEnqueueWriteBufferRect(fixture->queue, buffer, CL_FALSE, origin, zero, region, row, slice,
                                           0, 0, packed, 0, NULL, NULL));
        assert_buffer(fixture, buffer, expected, size);
        assert_ok(clEnqueueReadBufferRect(fixture->queue, buffer, CL_TRUE, origin, zero, region, row, slice,
                                          0, 0, actual, 0, NULL, NULL));
        assert_elements(actual, packed, packed_size);
    }
}

static void shared_memory_is_copied_from_and_to_ordinary_memory(void **state)
{
    enum { SIZE = 300000 };
    struct fixture *fixture = *state;
    static const cl_svm_mem_flags kinds[] = {CL_MEM_READ_WRITE,
                                             CL_MEM_READ_WRITE | CL_MEM_SVM_FINE_GRAIN_BUFFER};
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        unsigned char *shared = clSVMAlloc(fixture->context, kinds[i], SIZE, 0),
                      *expected = noise(fixture, SIZE, i), *actual = host_memory(fixture, SIZE);
        static const unsigned char pattern[4] = {1, 2, 3, 4};
        assert_ok(clEnqueueSVMMemcpy(fixture->queue, CL_FALSE, shared, expected, SIZE, 0, NULL, NULL));
        assert_ok(clEnqueueSVMMemFill(fixture->queue, shared + 8, pattern, sizeof pattern, sizeof pattern, 0,
                                      NULL, NULL));
        assert_ok(clEnqueueSVMMemcpy(fixture->queue, CL_TRUE, actual, shared, SIZE, 0, NULL, NULL));
        memcpy(expected + 8, pattern, sizeof pattern);
        assert_elements(actual, expected, SIZE);
        clSVMFree(fixture->context, shared);
    }
}

static void flushed_command_ends_with_nobody_waiting(void **state)
{
    enum { PATIENCE_MILLISECONDS = 60000 };
    struct fixture *fixture = *state;
    cl_mem buffer = make_buffer(fixture, 1 << 20, NULL);
    static const useconds_t idle_times[] = {0, 5000, 400000};
    for (size_t i = 0; i < COUNT_OF(idle_times); i++) {
        cl_event event;
        cl_int status = CL_QUEUED;
        usleep(idle_times[i]);
        assert_ok(clEnqueueFillBuffer(fixture->queue, buffer, "x", 1, 0, 1 << 20, 0, NULL, &event));
        assert_ok(clFlush(fixture->queue));
        for (int tries = 0; status > CL_COMPLETE && tries < PATIENCE_MILLISECONDS; tries++) {
            usleep(1000);
            assert_ok(clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status, NULL));
        }
        assert_status(status, CL_COMPLETE);
        clReleaseEvent(event);
    }
}

struct worker {
    pthread_t thread;
    cl_command_queue queue;
    cl_mem buffer;
    unsigned char *sent, *received;
    size_t mistakes;
};

enum { WORKER_BYTES = 200000 };

static void *send_and_receive(void *argument)
{
    struct worker *worker = argument;
    for (size_t round = 0; round < 100; round++) {
        size_t size = round % 2 ? WORKER_BYTES - round : round + 1;
        worker->sent[0] = round;
        worker->mistakes += clEnqueueWriteBuffer(worker->queue, worker->buffer, round % 3 == 0, 0, size,
                                                 worker->sent, 0, NULL, NULL) ||
                            clEnqueueReadBuffer(worker->queue, worker->buffer, CL_TRUE, 0, size,
                                                worker->received, 0, NULL, NULL) ||
                            memcmp(worker->sent, worker->received, size) != 0;
    }
    return NULL;
}

static void threads_share_queues(void **state)
{
    struct fixture *fixture = *state;
    cl_command_queue queues[] = {fixture->queue, make_queue(fixture, 0)};
    struct worker workers[4];
    for (size_t i = 0; i < COUNT_OF(workers); i++) {
        workers[i] = (struct worker){.queue = queues[i % 2],
                                     make_buffer(fixture, WORKER_BYTES, NULL),
                                     noise(fixture, WORKER_BYTES, i),
                                     host_memory(fixture, WORKER_BYTES)};
        assert_int_equal(pthread_create(&workers[i].thread, NULL, send_and_receive, &workers[i]), 0);
    }
    for (size_t i = 0; i < COUNT_OF(workers); i++)
        pthread_join(workers[i].thread, NULL);
    for (size_t i = 0; i < COUNT_OF(workers); i++)
        assert_int_equal(workers[i].mistakes, 0);
}

int main(int argc, char **argv)
{
    return RUN_TESTS(
        argc, argv, ON_GPU(blocking_round_trips_keep_every_byte), ON_GPU(tiny_reads_return_any_byte),
        ON_GPU(one_queue_orders_uses_of_host_memory), ON_GPU(events_order_uses_of_host_memory_across_queues),
        ON_GPU(command_follows_transfers_of_several_queues), ON_GPU(regions_are_cut_along_every_dimension),
        ON_GPU_WITH(shared_memory_is_copied_from_and_to_ordinary_memory, NEEDS_SVM),
        ON_GPU(flushed_command_ends_with_nobody_waiting), ON_GPU(threads_share_queues));
}
