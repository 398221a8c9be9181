/* Random command graphs from several threads, over all devices, against a model on the host.
 *
 * The threads share their queues. Each has its own cells, which are the sub-buffers of one buffer, and orders
 * the uses of a cell by events alone. TEST_SEED and TEST_STEPS change the run. */
#include "support/objects.h"

#include <pthread.h>

enum {
    THREADS = 4,
    CELLS = 4,
    WORDS = 64,
    CELL_SIZE = WORDS * sizeof(cl_int),
    MAX_DEVICES = 8,
    MAX_GATES = 4
};

struct shared_state {
    cl_context context;
    cl_command_queue queues[2 * MAX_DEVICES]; /* The CPU's two queues come first. */
    size_t queue_count;
    cl_kernel kernel;
    atomic_int callbacks_set, callbacks_run;
};

struct cell {
    cl_mem buffer;
    cl_event last_use;
    cl_int model[WORDS];
};

struct submitter {
    struct shared_state *shared;
    unsigned seed;
    cl_kernel kernel;
    struct cell cells[CELLS];
    struct {
        cl_event event;
        cl_int status;
    } gates[MAX_GATES];
    size_t gate_count;
};

static unsigned setting(const char *name, unsigned fallback)
{
    return getenv(name) ? strtoul(getenv(name), NULL, 10) : fallback;
}

static size_t pick(struct submitter *submitter, size_t count)
{
    return rand_r(&submitter->seed) % count;
}

static cl_command_queue any_queue(struct submitter *submitter)
{
    return submitter->shared->queues[pick(submitter, submitter->shared->queue_count)];
}

/* Makes `event` the last use of the cell, and takes over the reference to it. */
static void set_last_use(struct cell *cell, cl_event event)
{
    assert_ok(clReleaseEvent(cell->last_use));
    cell->last_use = event;
}

static void open_gates(struct submitter *submitter)
{
    for (; submitter->gate_count; submitter->gate_count--) {
        assert_ok(clSetUserEventStatus(submitter->gates[submitter->gate_count - 1].event,
                                       submitter->gates[submitter->gate_count - 1].status));
        assert_ok(clReleaseEvent(submitter->gates[submitter->gate_count - 1].event));
    }
}

static cl_event add_gate(struct submitter *submitter, cl_int status)
{
    if (submitter->gate_count == MAX_GATES)
        open_gates(submitter);
    submitter->gates[submitter->gate_count].status = status;
    return submitter->gates[submitter->gate_count++].event =
               clCreateUserEvent(submitter->shared->context, NULL);
}

/* ---- Random steps ---- */

static void fill(struct submitter *submitter, struct cell *cell)
{
    size_t first = pick(submitter, WORDS), count = 1 + pick(submitter, WORDS - first);
    cl_int value = (cl_int)pick(submitter, 1000000);
    cl_event event = NULL;

    assert_ok(clEnqueueFillBuffer(any_queue(submitter), cell->buffer, &value, 4, first * 4, count * 4, 1,
                                  &cell->last_use, &event));
    set_last_use(cell, event);
    while (count--)
        cell->model[first + count] = value;
}

/* Copies between cells through a temporary buffer, which is released before the copies have run. */
static void copy(struct submitter *submitter, struct cell *to)
{
    struct cell *from = &submitter->cells[pick(submitter, CELLS)];
    size_t count = 1 + pick(submitter, WORDS), source = pick(submitter, WORDS - count + 1),
           target = pick(submitter, WORDS - count + 1);
    cl_mem between = clCreateBuffer(submitter->shared->context, 0, count * 4, NULL, NULL);
    cl_event event = NULL;

    assert_ok(clEnqueueCopyBuffer(any_queue(submitter), from->buffer, between, source * 4, 0, count * 4, 1,
                                  &from->last_use, &event));
    set_last_use(from, event);
    assert_ok(clEnqueueCopyBuffer(any_queue(submitter), between, to->buffer, 0, target * 4, count * 4, 2,
                                  (cl_event[]){from->last_use, to->last_use}, &event));
    set_last_use(to, event);
    assert_ok(clReleaseMemObject(between));
    memmove(to->model + target, from->model + source, count * 4);
}

static void run_kernel(struct submitter *submitter, struct cell *cell)
{
    cl_event event = NULL;
    assert_ok(clEnqueueNDRangeKernel(submitter->shared->queues[pick(submitter, 2)],
                                     SET_ARGUMENTS(submitter->kernel, ARG(cell->buffer)), 1, NULL,
                                     &(size_t){WORDS}, NULL, 1, &cell->last_use, &event));
    set_last_use(cell, event);
    for (int i = 0; i < WORDS; i++)
        cell->model[i] += i;
}

static void migrate(struct submitter *submitter, struct cell *cell)
{
    cl_event event = NULL;
    assert_ok(clEnqueueMigrateMemObjects(any_queue(submitter), 1, &cell->buffer,
                                         pick(submitter, 2) * CL_MIGRATE_MEM_OBJECT_HOST, 1, &cell->last_use,
                                         &event));
    set_last_use(cell, event);
}

static void hold_back(struct submitter *submitter, struct cell *cell)
{
    cl_event waits[] = {cell->last_use, add_gate(submitter, CL_COMPLETE)}, event = NULL;
    assert_ok((pick(submitter, 2) ? clEnqueueMarkerWithWaitList
                                  : clEnqueueBarrierWithWaitList)(any_queue(submitter), 2, waits, &event));
    set_last_use(cell, event);
}

/* Enqueues two fills that depend on a user event that fails, so neither may run. */
static void fail_a_chain(struct submitter *submitter, struct cell *cell)
{
    cl_event waits[] = {cell->last_use, add_gate(submitter, -1)}, event = NULL;
    cl_int poison = -1;

    assert_ok(
        clEnqueueFillBuffer(any_queue(submitter), cell->buffer, &poison, 4, 0, CELL_SIZE, 2, waits, &event));
    assert_ok(
        clEnqueueFillBuffer(any_queue(submitter), cell->buffer, &poison, 4, 0, CELL_SIZE, 1, &event, NULL));
    assert_ok(clReleaseEvent(event));
}

static void CL_CALLBACK enqueue_marker(cl_event event, cl_int status, void *data)
{
    struct shared_state *shared = data;
    assert_true(status >= CL_COMPLETE);
    assert_ok(clEnqueueMarkerWithWaitList(shared->queues[shared->callbacks_run % shared->queue_count], 1,
                                          &event, NULL));
    shared->callbacks_run++;
}

static void set_callback(struct submitter *submitter, struct cell *cell)
{
    submitter->shared->callbacks_set++;
    assert_ok(
        clSetEventCallback(cell->last_use, (cl_int)pick(submitter, 3), enqueue_marker, submitter->shared));
}

static void check_by_reading(struct submitter *submitter, struct cell *cell)
{
    cl_int actual[WORDS];
    open_gates(submitter);
    assert_ok(clEnqueueReadBuffer(any_queue(submitter), cell->buffer, CL_TRUE, 0, CELL_SIZE, actual, 1,
                                  &cell->last_use, NULL));
    assert_elements(actual, cell->model, WORDS);
}

static void change_by_mapping(struct submitter *submitter, struct cell *cell)
{
    cl_event event = NULL;
    size_t word = pick(submitter, WORDS);
    open_gates(submitter);
    cl_int *mapped = clEnqueueMapBuffer(any_queue(submitter), cell->buffer, CL_TRUE, CL_MAP_WRITE, 0,
                                        CELL_SIZE, 1, &cell->last_use, NULL, NULL);
    assert_elements(mapped, cell->model, WORDS);
    mapped[word] = ++cell->model[word];
    assert_ok(clEnqueueUnmapMemObject(any_queue(submitter), cell->buffer, mapped, 0, NULL, &event));
    set_last_use(cell, event);
}

static void finish_a_queue(struct submitter *submitter, struct cell *cell)
{
    (void)cell;
    open_gates(submitter);
    assert_ok(clFinish(any_queue(submitter)));
}

static void *run_steps(void *argument)
{
    static void (*const steps[])(struct submitter *, struct cell *) = {fill,
                                                                       fill,
                                                                       copy,
                                                                       copy,
                                                                       copy,
                                                                       run_kernel,
                                                                       run_kernel,
                                                                       migrate,
                                                                       hold_back,
                                                                       fail_a_chain,
                                                                       set_callback,
                                                                       check_by_reading,
                                                                       change_by_mapping,
                                                                       finish_a_queue};
    struct submitter *submitter = argument;

    for (unsigned step = setting("TEST_STEPS", 3000); step; step--)
        steps[pick(submitter, COUNT_OF(steps))](submitter, &submitter->cells[pick(submitter, CELLS)]);
    for (size_t i = 0; i < CELLS; i++) {
        check_by_reading(submitter, &submitter->cells[i]);
        assert_ok(clReleaseEvent(submitter->cells[i].last_use));
    }
    assert_ok(clReleaseKernel(submitter->kernel));
    return NULL;
}

/* ---- Setting up ---- */

static void submitter_init(struct fixture *fixture, struct submitter *submitter)
{
    cl_mem whole = make_buffer(fixture, CELLS * CELL_SIZE, NULL);
    submitter->kernel = clCloneKernel(submitter->shared->kernel, NULL);
    for (size_t i = 0; i < CELLS; i++) {
        submitter->cells[i].buffer = make_sub_buffer(fixture, whole, i * CELL_SIZE, CELL_SIZE);
        assert_ok(clEnqueueMarkerWithWaitList(fixture->queue, 0, NULL, &submitter->cells[i].last_use));
    }
}

static void run_on_all_devices(cl_device_type type)
{
    struct fixture *fixture = fixture_open(type);
    cl_device_id devices[MAX_DEVICES] = {fixture->device};
    cl_uint gpu_count = 0;
    clGetDeviceIDs(fixture->platform, CL_DEVICE_TYPE_GPU, MAX_DEVICES - 1, devices + 1, &gpu_count);
    gpu_count = MIN(gpu_count, MAX_DEVICES - 1);
    fixture_use_devices(fixture, devices, 1 + gpu_count);

    struct shared_state shared = {fixture->context, .queue_count = 2 + 2 * gpu_count};
    shared.kernel = build_kernel(
        fixture, "kernel void k(global int *a) { a[get_global_id(0)] += get_global_id(0); }", "");
    for (size_t i = 0; i < shared.queue_count; i++)
        shared.queues[i] =
            make_queue(fixture, devices[i / 2],
                       i % 2 * (CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE | CL_QUEUE_PROFILING_ENABLE));

    struct submitter submitters[THREADS];
    pthread_t threads[THREADS];
    for (unsigned i = 0; i < THREADS; i++) {
        submitters[i] = (struct submitter){.shared = &shared, .seed = setting("TEST_SEED", 1) * THREADS + i};
        submitter_init(fixture, &submitters[i]);
        assert_int_equal(pthread_create(&threads[i], NULL, run_steps, &submitters[i]), 0);
    }
    for (size_t i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    await_count(&shared.callbacks_run, shared.callbacks_set);
    for (size_t i = 0; i < shared.queue_count; i++)
        assert_ok(clFinish(shared.queues[i]));
    fixture_close(fixture);
    printf("%u GPUs", gpu_count);
}

static void graphs_on_the_devices_present(void **state)
{
    assert_succeeded(run_child(*state, run_on_all_devices, NULL));
}

static void graphs_on_the_cpu_and_two_mock_gpus(void **state)
{
    struct fixture *fixture = *state;
    const char *path = format_text(fixture, "LD_LIBRARY_PATH=%s", built_path(fixture, "tests/mock"));
    struct child child = run_child(fixture, run_on_all_devices, STRINGS(path, "MOCK_GPUS=2"));

    assert_succeeded(child);
    assert_string_equal(child.output, "2 GPUs");
}

int main(int argc, char **argv)
{
    return RUN_TESTS(argc, argv, ON_CPU(graphs_on_the_devices_present),
                     ON_CPU(graphs_on_the_cpu_and_two_mock_gpus));
}
