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

struct world {
    cl_context context;
    cl_command_queue queues[2 * MAX_DEVICES]; /* the CPU's come first */
    size_t queue_count;
    cl_kernel kernel;
    atomic_int callbacks_set, callbacks_run;
};

struct cell {
    cl_mem buffer;
    cl_event last_use;
    cl_int model[WORDS];
};

struct player {
    struct world *world;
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

static size_t pick(struct player *player, size_t count)
{
    return rand_r(&player->seed) % count;
}

static cl_command_queue any_queue(struct player *player)
{
    return player->world->queues[pick(player, player->world->queue_count)];
}

/* Takes the event of a command that has used the cell. */
static void hand_over(struct cell *cell, cl_event event)
{
    assert_ok(clReleaseEvent(cell->last_use));
    cell->last_use = event;
}

static void open_gates(struct player *player)
{
    for (; player->gate_count; player->gate_count--) {
        assert_ok(clSetUserEventStatus(player->gates[player->gate_count - 1].event,
                                       player->gates[player->gate_count - 1].status));
        assert_ok(clReleaseEvent(player->gates[player->gate_count - 1].event));
    }
}

static cl_event add_gate(struct player *player, cl_int status)
{
    if (player->gate_count == MAX_GATES)
        open_gates(player);
    player->gates[player->gate_count].status = status;
    return player->gates[player->gate_count++].event = clCreateUserEvent(player->world->context, NULL);
}

/* ---- Moves ---- */

static void fill(struct player *player, struct cell *cell)
{
    size_t first = pick(player, WORDS), count = 1 + pick(player, WORDS - first);
    cl_int value = (cl_int)pick(player, 1000000);
    cl_event event = NULL;

    assert_ok(clEnqueueFillBuffer(any_queue(player), cell->buffer, &value, 4, first * 4, count * 4, 1,
                                  &cell->last_use, &event));
    hand_over(cell, event);
    while (count--)
        cell->model[first + count] = value;
}

/* The bytes go by way of a buffer that is released before it is used. */
static void copy(struct player *player, struct cell *to)
{
    struct cell *from = &player->cells[pick(player, CELLS)];
    size_t count = 1 + pick(player, WORDS), source = pick(player, WORDS - count + 1),
           target = pick(player, WORDS - count + 1);
    cl_mem between = clCreateBuffer(player->world->context, 0, count * 4, NULL, NULL);
    cl_event event = NULL;

    assert_ok(clEnqueueCopyBuffer(any_queue(player), from->buffer, between, source * 4, 0, count * 4, 1,
                                  &from->last_use, &event));
    hand_over(from, event);
    assert_ok(clEnqueueCopyBuffer(any_queue(player), between, to->buffer, 0, target * 4, count * 4, 2,
                                  (cl_event[]){from->last_use, to->last_use}, &event));
    hand_over(to, event);
    assert_ok(clReleaseMemObject(between));
    memmove(to->model + target, from->model + source, count * 4);
}

static void run_kernel(struct player *player, struct cell *cell)
{
    cl_event event = NULL;
    assert_ok(clEnqueueNDRangeKernel(player->world->queues[pick(player, 2)],
                                     SET_ARGUMENTS(player->kernel, ARG(cell->buffer)), 1, NULL,
                                     &(size_t){WORDS}, NULL, 1, &cell->last_use, &event));
    hand_over(cell, event);
    for (int i = 0; i < WORDS; i++)
        cell->model[i] += i;
}

static void migrate(struct player *player, struct cell *cell)
{
    cl_event event = NULL;
    assert_ok(clEnqueueMigrateMemObjects(any_queue(player), 1, &cell->buffer,
                                         pick(player, 2) * CL_MIGRATE_MEM_OBJECT_HOST, 1, &cell->last_use,
                                         &event));
    hand_over(cell, event);
}

static void hold_back(struct player *player, struct cell *cell)
{
    cl_event waits[] = {cell->last_use, add_gate(player, CL_COMPLETE)}, event = NULL;
    assert_ok((pick(player, 2) ? clEnqueueMarkerWithWaitList
                               : clEnqueueBarrierWithWaitList)(any_queue(player), 2, waits, &event));
    hand_over(cell, event);
}

/* Neither fill may happen. */
static void fail_a_chain(struct player *player, struct cell *cell)
{
    cl_event waits[] = {cell->last_use, add_gate(player, -1)}, event = NULL;
    cl_int poison = -1;

    assert_ok(
        clEnqueueFillBuffer(any_queue(player), cell->buffer, &poison, 4, 0, CELL_SIZE, 2, waits, &event));
    assert_ok(
        clEnqueueFillBuffer(any_queue(player), cell->buffer, &poison, 4, 0, CELL_SIZE, 1, &event, NULL));
    assert_ok(clReleaseEvent(event));
}

static void CL_CALLBACK enqueue_marker(cl_event event, cl_int status, void *data)
{
    struct world *world = data;
    assert_true(status >= CL_COMPLETE);
    assert_ok(clEnqueueMarkerWithWaitList(world->queues[world->callbacks_run % world->queue_count], 1, &event,
                                          NULL));
    world->callbacks_run++;
}

static void set_callback(struct player *player, struct cell *cell)
{
    player->world->callbacks_set++;
    assert_ok(clSetEventCallback(cell->last_use, (cl_int)pick(player, 3), enqueue_marker, player->world));
}

static void check_by_reading(struct player *player, struct cell *cell)
{
    cl_int actual[WORDS];
    open_gates(player);
    assert_ok(clEnqueueReadBuffer(any_queue(player), cell->buffer, CL_TRUE, 0, CELL_SIZE, actual, 1,
                                  &cell->last_use, NULL));
    assert_elements(actual, cell->model, WORDS);
}

static void change_by_mapping(struct player *player, struct cell *cell)
{
    cl_event event = NULL;
    size_t word = pick(player, WORDS);
    open_gates(player);
    cl_int *mapped = clEnqueueMapBuffer(any_queue(player), cell->buffer, CL_TRUE, CL_MAP_WRITE, 0, CELL_SIZE,
                                        1, &cell->last_use, NULL, NULL);
    assert_elements(mapped, cell->model, WORDS);
    mapped[word] = ++cell->model[word];
    assert_ok(clEnqueueUnmapMemObject(any_queue(player), cell->buffer, mapped, 0, NULL, &event));
    hand_over(cell, event);
}

static void finish_a_queue(struct player *player, struct cell *cell)
{
    (void)cell;
    open_gates(player);
    assert_ok(clFinish(any_queue(player)));
}

static void *play(void *argument)
{
    static void (*const moves[])(struct player *, struct cell *) = {fill,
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
    struct player *player = argument;

    for (unsigned step = setting("TEST_STEPS", 3000); step; step--)
        moves[pick(player, COUNT_OF(moves))](player, &player->cells[pick(player, CELLS)]);
    for (size_t i = 0; i < CELLS; i++) {
        check_by_reading(player, &player->cells[i]);
        assert_ok(clReleaseEvent(player->cells[i].last_use));
    }
    assert_ok(clReleaseKernel(player->kernel));
    return NULL;
}

/* ---- Setting up ---- */

static void seat_player(struct fixture *fixture, struct player *player)
{
    cl_mem whole = make_buffer(fixture, CELLS * CELL_SIZE, NULL);
    player->kernel = clCloneKernel(player->world->kernel, NULL);
    for (size_t i = 0; i < CELLS; i++) {
        player->cells[i].buffer = make_sub_buffer(fixture, whole, i * CELL_SIZE, CELL_SIZE);
        assert_ok(clEnqueueMarkerWithWaitList(fixture->queue, 0, NULL, &player->cells[i].last_use));
    }
}

static void play_on_all_devices(cl_device_type type)
{
    struct fixture *fixture = fixture_open(type);
    cl_device_id devices[MAX_DEVICES] = {fixture->device};
    cl_uint gpu_count = 0;
    clGetDeviceIDs(fixture->platform, CL_DEVICE_TYPE_GPU, MAX_DEVICES - 1, devices + 1, &gpu_count);
    gpu_count = MIN(gpu_count, MAX_DEVICES - 1);
    fixture_use_devices(fixture, devices, 1 + gpu_count);

    struct world world = {fixture->context, .queue_count = 2 + 2 * gpu_count};
    world.kernel = build_kernel(
        fixture, "kernel void k(global int *a) { a[get_global_id(0)] += get_global_id(0); }", "");
    for (size_t i = 0; i < world.queue_count; i++)
        world.queues[i] =
            make_queue(fixture, devices[i / 2],
                       i % 2 * (CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE | CL_QUEUE_PROFILING_ENABLE));

    struct player players[THREADS];
    pthread_t threads[THREADS];
    for (unsigned i = 0; i < THREADS; i++) {
        players[i] = (struct player){.world = &world, .seed = setting("TEST_SEED", 1) * THREADS + i};
        seat_player(fixture, &players[i]);
        assert_int_equal(pthread_create(&threads[i], NULL, play, &players[i]), 0);
    }
    for (size_t i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    await_count(&world.callbacks_run, world.callbacks_set);
    for (size_t i = 0; i < world.queue_count; i++)
        assert_ok(clFinish(world.queues[i]));
    fixture_close(fixture);
    printf("%u GPUs", gpu_count);
}

static void graphs_on_the_devices_present(void **state)
{
    assert_succeeded(run_child(*state, play_on_all_devices, NULL));
}

static void graphs_on_the_cpu_and_two_mock_gpus(void **state)
{
    struct fixture *fixture = *state;
    const char *path = format_text(fixture, "LD_LIBRARY_PATH=%s", built_path(fixture, "tests/mock"));
    struct child child = run_child(fixture, play_on_all_devices, STRINGS(path, "MOCK_GPUS=2"));

    assert_succeeded(child);
    assert_string_equal(child.output, "2 GPUs");
}

int main(int argc, char **argv)
{
    return RUN_TESTS(argc, argv, ON_CPU(graphs_on_the_devices_present),
                     ON_CPU(graphs_on_the_cpu_and_two_mock_gpus));
}
