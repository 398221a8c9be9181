/* Tests the reading of made-up topologies, and real thread pools that are placed by them. */
#include "support/support.h"

#include "devices/cpu/threads/thread_pool.h"

#include <unistd.h>

/* ---- Made-up machines ---- */

static void put(struct fixture *fixture, const char *root, const char *name, const char *text)
{
    write_file(format_text(fixture, "%s/devices/%s", root, name), format_text(fixture, "%s\n", text),
               strlen(text) + 1);
}

static void put_for(struct fixture *fixture, const char *root, unsigned number, const char *name,
                    const char *text)
{
    put(fixture, root, format_text(fixture, "system/cpu/cpu%u/%s", number, name), text);
}

static struct processor_set range_of(unsigned first, unsigned end)
{
    struct processor_set set = {0};
    for (; first < end; first++)
        processor_set_add(&set, first);
    return set;
}

static struct topology *read_owned(struct fixture *fixture, const char *root, struct processor_set allowed,
                                   uint32_t home)
{
    struct topology *topology = topology_read(root, &allowed, home);
    assert_non_null(topology);
    fixture_own(fixture, topology, free);
    return topology;
}

/* Two sockets of 64 cores, numbered as Linux does: the second processor of each core comes 128 later. */
static const char *make_server(struct fixture *fixture)
{
    const char *root = scratch_path(fixture, "server");
    put(fixture, root, "system/node/online", "0,2-3");
    put(fixture, root, "system/node/node0/cpulist", "0-63,128-191");
    put(fixture, root, "system/node/node2/cpulist", "64-127,192-255");
    put(fixture, root, "system/node/node3/cpulist", "");
    for (unsigned i = 0; i < 256; i++)
        put_for(fixture, root, i, "topology/thread_siblings_list",
                format_text(fixture, "%u,%u", i % 128, (i % 128) + 128));
    return root;
}

static void nodes_and_cores_stay_together(void **state)
{
    const char *root = make_server(*state);
    const struct topology *topology = read_owned(*state, root, range_of(0, 256), NO_PROCESSOR);

    assert_int_equal(topology->fast_count, 256);
    for (unsigned i = 0; i < 256; i++) {
        const struct processor *processor = &topology->processors[i];
        assert_int_equal(processor->number, (i / 2) + (i % 2 * 128));
        assert_int_equal(processor->node_first, i / 128 * 128);
        assert_int_equal(processor->node_end, processor->node_first + 128);
        assert_int_equal(processor->better_count, i % 2 * 128);
        assert_ptr_equal(topology_find(topology, processor->number), processor);
    }
    assert_int_equal(read_owned(*state, root, range_of(0, 256), 200)->processors[0].number, 64);
}

static void only_allowed_processors_count(void **state)
{
    const struct topology *topology = read_owned(*state, make_server(*state), range_of(60, 70), 0);
    struct processor_set second_node = topology_select(topology, 4, 10), expected = range_of(64, 70);

    assert_int_equal(topology->fast_count, 10);
    assert_int_equal(topology->processors[0].node_end, 4);
    assert_memory_equal(&second_node, &expected, sizeof expected);
    assert_null(topology_find(topology, 59));
    assert_null(topology_find(topology, UINT32_MAX));
}

static void efficiency_cores_are_slow(void **state)
{
    const char *desktop = scratch_path(*state, "desktop"), *phone = scratch_path(*state, "phone");

    put(*state, desktop, "cpu_atom/cpus", "8-15");
    for (unsigned i = 0; i < 8; i++) {
        put_for(*state, desktop, i, "topology/thread_siblings_list",
                format_text(*state, "%u-%u", i & ~1U, i | 1));
        put_for(*state, phone, i, "cpu_capacity", i < 4 ? "256" : i < 7 ? "950" : "1024");
    }
    const struct topology *topology = read_owned(*state, desktop, range_of(0, 16), 0);
    assert_int_equal(topology->fast_count, 8);
    assert_in_range((int)(100 * topology->processors[8].speed), 55, 70);
    assert_int_equal(topology->processors[0].better_count, 0);
    assert_int_equal(topology->processors[8].better_count, 4);
    assert_int_equal(topology->processors[1].better_count, 12);

    topology = read_owned(*state, phone, range_of(0, 8), 0);
    assert_int_equal(topology->fast_count, 4);
    assert_true(topology->processors[0].speed == 0.25F);
    assert_int_equal(read_owned(*state, phone, range_of(0, 4), 0)->fast_count, 4);
}

static void missing_or_damaged_files_give_equal_cores(void **state)
{
    const char *root = scratch_path(*state, "damaged");

    put(*state, root, "system/node/online", "0-99999999999");
    put_for(*state, root, 1, "topology/thread_siblings_list", "7-3,x");
    put_for(*state, root, 2, "cpu_capacity", "none");
    for (const char *const *each = STRINGS(root, "/absent"); *each; each++) {
        const struct topology *topology = read_owned(*state, *each, range_of(0, 4), 0);
        assert_int_equal(topology->fast_count, 4);
        assert_int_equal(topology->processors[0].node_end, 4);
        assert_int_equal(topology->processors[3].core, 3);
    }
}

/* ---- Real pools ---- */

enum { ITERATIONS = 24 };

static atomic_uint visits[ITERATIONS];
static atomic_bool is_finished;
static struct processor_set worker_affinity;
static atomic_bool worker_has_run;

static enum device_status visit(struct device_op *op, struct worker_scratch *scratch, uint64_t first,
                                uint64_t end)
{
    (void)op, (void)scratch;
    if (!os_is_main_thread() && !atomic_exchange(&worker_has_run, true))
        os_get_thread_affinity(&worker_affinity);
    for (; first < end; first++) {
        visits[first]++;
        usleep(60);
    }
    return DEVICE_OK;
}

static void note_finish(struct device_op *op, enum device_status status, const char *message)
{
    (void)op, (void)status, (void)message;
    is_finished = true;
}

static bool has_finished(void *argument)
{
    (void)argument;
    return is_finished;
}

static void run_and_count(struct thread_pool *pool, uint64_t iterations)
{
    static const struct task_functions functions = {.run = visit};
    static struct device_op op;

    op = (struct device_op){.finish = note_finish, .is_blocking = true};
    *task_of(&op) =
        (struct task){.functions = &functions, .iterations = iterations, .iteration_nanoseconds = 1e6F};
    is_finished = false;
    thread_pool_submit(pool, &op);
    while (!is_finished)
        thread_pool_wait_and_run(pool, has_finished, NULL);
    for (uint64_t i = 0; i < ITERATIONS; i++)
        assert_int_equal(atomic_exchange(&visits[i], 0), i < iterations);
}

/* Returns the first two processors that this process may use, or skips the test. */
static struct processor_set two_processors(unsigned numbers[2])
{
    struct processor_set allowed, two = {0};
    assert_true(os_get_thread_affinity(&allowed));
    for (unsigned number = 0, count = 0; number < MAX_PROCESSORS && count < 2; number++)
        if (processor_set_has(&allowed, number))
            processor_set_add(&two, numbers[count++] = number);
    if (processor_set_count(&two) < 2)
        skip();
    return two;
}

static void threads_keep_to_one_node_and_the_caller_is_left_alone(void **state)
{
    const char *root = scratch_path(*state, "two nodes");
    unsigned numbers[2] = {0};
    struct processor_set two = two_processors(numbers), before, after;

    put(*state, root, "system/node/online", "0-1");
    put(*state, root, "system/node/node0/cpulist", format_text(*state, "%u", numbers[0]));
    put(*state, root, "system/node/node1/cpulist", format_text(*state, "%u", numbers[1]));
    assert_true(os_get_thread_affinity(&before));
    struct thread_pool *pool = thread_pool_create(2, &two, topology_read(root, &two, numbers[1]));
    for (worker_has_run = false; !worker_has_run;)
        run_and_count(pool, ITERATIONS);
    thread_pool_destroy(pool);

    assert_int_equal(processor_set_count(&worker_affinity), 1);
    assert_true(os_get_thread_affinity(&after));
    assert_memory_equal(&before, &after, sizeof before);
}

/* The pool believes that it has eight processors, and that the two on which its threads really run are slow.
 */
static void every_iteration_runs_once_even_if_all_threads_rest(void **state)
{
    const char *root = scratch_path(*state, "hybrid");
    unsigned numbers[2] = {0};
    struct processor_set believed = two_processors(numbers);

    for (unsigned i = 1; i <= 6; i++)
        processor_set_add(&believed, MAX_PROCESSORS - i);
    for (unsigned i = 0; i < 2; i++)
        put_for(*state, root, numbers[i], "cpu_capacity", "200");
    struct thread_pool *pool = thread_pool_create(8, &believed, topology_read(root, &believed, NO_PROCESSOR));
    for (uint64_t iterations = 2; iterations <= ITERATIONS; iterations++)
        run_and_count(pool, iterations);
    thread_pool_destroy(pool);
}

int main(int argc, char **argv)
{
    return RUN_TESTS(argc, argv, ON_HOST(nodes_and_cores_stay_together),
                     ON_HOST(only_allowed_processors_count), ON_HOST(efficiency_cores_are_slow),
                     ON_HOST(missing_or_damaged_files_give_equal_cores),
                     ON_HOST(threads_keep_to_one_node_and_the_caller_is_left_alone),
                     ON_HOST(every_iteration_runs_once_even_if_all_threads_rest));
}
