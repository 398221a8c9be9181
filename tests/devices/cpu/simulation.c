/* Runs a team on machines that are larger than any at hand. Each thread is a coroutine with a clock of its
 * own, and the one whose clock is earliest runs. A thread gives way before each atomic write, so threads that
 * arrive together all act on what they read before any of them wrote: the worst case for contention. */
#include "support/support.h"

#include "devices/cpu/threads/team.h"

#include <ucontext.h>

enum { MAX_THREADS = 256, STACK_SIZE = 64 << 10, WRITE_NANOSECONDS = 20 };

struct machine {
    uint32_t threads, node_size;
    uint32_t slow_threads; /* They are the last ones. */
    float slow_speed;
    bool hides_speeds;       /* The slow threads believe that they are fast. */
    uint32_t absent_threads; /* The last thread of each of this many nodes never arrives. */
};

struct launch {
    uint64_t iterations, iteration_nanoseconds;
};

struct result {
    uint64_t writes, nanoseconds;
    uint64_t run, run_on_other_nodes; /* Numbers of iterations. */
    uint32_t finishers;
};

struct thread {
    ucontext_t context;
    uint64_t clock; /* It is UINT64_MAX once the thread has ended. */
};

static struct {
    struct machine machine;
    struct launch launch;
    struct result result;
    struct team team;
    struct thread threads[MAX_THREADS], *current;
    ucontext_t scheduler;
    uint8_t *visits;
} world;

static void pass_time(uint64_t nanoseconds)
{
    world.current->clock += nanoseconds;
    swapcontext(&world.current->context, &world.scheduler);
}

void before_atomic_write(void)
{
    world.result.writes++;
    if (world.current)
        pass_time(WRITE_NANOSECONDS);
}

static void run_chunk(uint32_t slot, float speed, struct chunk *chunk)
{
    uint32_t node_count = world.machine.threads / world.machine.node_size;
    for (uint64_t i = chunk->first; i < chunk->end; i++) {
        world.result.run += !world.visits[i]++ ? 1 : world.launch.iterations;
        world.result.run_on_other_nodes +=
            i * node_count / world.launch.iterations != slot / world.machine.node_size;
    }
    chunk->nanoseconds =
        (uint64_t)((float)((chunk->end - chunk->first) * world.launch.iteration_nanoseconds) / speed);
    pass_time(chunk->nanoseconds);
}

/* Does what a member of a team does in worker_slot.c. Returns for how long it rests, or 0. */
static uint64_t work(uint32_t slot)
{
    const struct machine *machine = &world.machine;
    uint32_t fast_count = machine->threads - machine->slow_threads,
             first = slot - (slot % machine->node_size);
    float speed = slot < fast_count ? 1 : machine->slow_speed;
    struct chunk chunk = team_first_chunk(
        &world.team, (struct team_position){slot, machine->threads, first, first + machine->node_size});
    uint64_t rest = 0;

    chunk.speed = machine->hides_speeds ? 1 : speed;
    while (!rest && team_take_chunk(&world.team, &chunk)) {
        run_chunk(slot, speed, &chunk);
        rest = chunk.speed < 1 ? team_rest_time(&world.team, &chunk, fast_count, world.current->clock) : 0;
    }
    if (team_leave(&world.team, !rest)) {
        world.result.finishers++;
        world.result.nanoseconds = world.current->clock;
    }
    return rest;
}

static void run_thread(void)
{
    uint32_t slot = world.current - world.threads;
    for (bool is_member = !slot; is_member || team_join(&world.team, true); is_member = false)
        pass_time(work(slot));
    world.current->clock = UINT64_MAX;
}

static void start_threads(struct fixture *fixture)
{
    for (uint32_t slot = 0; slot < world.machine.threads; slot++) {
        struct thread *thread = &world.threads[slot];
        bool is_absent = (slot + 1) % world.machine.node_size == 0 &&
                         slot / world.machine.node_size < world.machine.absent_threads;
        thread->clock = is_absent ? UINT64_MAX : 0;
        getcontext(&thread->context);
        thread->context.uc_stack =
            (stack_t){.ss_sp = host_memory(fixture, STACK_SIZE), .ss_size = STACK_SIZE};
        thread->context.uc_link = &world.scheduler;
        makecontext(&thread->context, run_thread, 0);
    }
}

/* Runs a launch, and checks that each iteration ran once and that one thread finished it. */
static struct result simulate(struct fixture *fixture, struct machine machine, struct launch launch)
{
    static struct partition partitions[MAX_THREADS];
    static struct device_op op;

    memset(&world, 0, sizeof world);
    world.machine = machine;
    world.launch = launch;
    world.team.partitions = partitions;
    world.visits = host_memory(fixture, launch.iterations);
    *task_of(&op) = (struct task){.iterations = launch.iterations,
                                  .iteration_nanoseconds = (float)launch.iteration_nanoseconds};
    assert_true(team_acquire(&world.team));
    team_open(&world.team, &op, 0, MIN(machine.threads, launch.iterations), 0);
    start_threads(fixture);
    for (;;) {
        world.current = world.threads;
        for (uint32_t slot = 1; slot < machine.threads; slot++)
            if (world.threads[slot].clock < world.current->clock)
                world.current = &world.threads[slot];
        if (world.current->clock == UINT64_MAX)
            break;
        swapcontext(&world.scheduler, &world.current->context);
    }
    assert_int_equal(world.result.run, launch.iterations);
    assert_int_equal(world.result.finishers, 1);
    return world.result;
}

static void shared_writes_grow_with_the_threads_and_not_their_square(void **state)
{
    for (uint32_t variety = 0; variety < 4; variety++) {
        double first_rate = 0;
        for (uint32_t threads = 16; threads <= MAX_THREADS; threads *= 4) {
            /* The threads are all alike; or one is absent; or half are secretly slow; or there is work for
             * two. */
            struct machine machine = {threads, threads, variety == 2 ? threads / 2 : 0,
                                      0.5F,    true,    variety == 1};
            struct launch launch = {variety == 3 ? 2 : 256 * (uint64_t)threads, 1000};
            double rate = (double)simulate(*state, machine, launch).writes / threads;
            print_message("variety %u, %3u threads: %.1f writes for each\n", variety, threads, rate);
            first_rate = first_rate > 0 ? first_rate : rate;
            assert_true(rate < 1.25 * first_rate);
        }
    }
}

static void nodes_keep_to_their_own_data(void **state)
{
    struct machine machine = {.threads = 64, .node_size = 16};
    struct launch launch = {1 << 16, 1000};

    assert_int_equal(simulate(*state, machine, launch).run_on_other_nodes, 0);
    /* What an absent thread leaves is taken within its node. */
    machine.absent_threads = 4;
    assert_in_range(simulate(*state, machine, launch).run_on_other_nodes, 0, launch.iterations / 500);
}

static void absent_thread_costs_only_its_share(void **state)
{
    struct launch launch = {1 << 16, 1000};
    struct result result =
        simulate(*state, (struct machine){.threads = 64, .node_size = 64, .absent_threads = 1}, launch);

    assert_in_range(result.nanoseconds, 0, launch.iterations * 1000 / 63 * 103 / 100);
}

static void slow_cores_do_not_hold_up_the_end_of_many_groups(void **state)
{
    static const struct machine machines[] = {
        {.threads = 32, .node_size = 32, .slow_threads = 16, .slow_speed = 0.64F},
        {.threads = 16, .node_size = 16, .slow_threads = 2, .slow_speed = 0.3F},
        {.threads = 8, .node_size = 8, .slow_threads = 4, .slow_speed = 0.2F},
    };
    struct launch launch = {1 << 14, 10000};

    for (const struct machine *machine = machines; machine < machines + COUNT_OF(machines); machine++) {
        double speed = machine->threads - (machine->slow_threads * (1.0 - machine->slow_speed));
        double ideal = (double)(launch.iterations * launch.iteration_nanoseconds) / speed;
        assert_in_range(simulate(*state, *machine, launch).nanoseconds, 0, (uint64_t)(1.02 * ideal));
    }
}

/* Each slow core has run one group after 3.3 rounds, and would end another after 6.7. The fast ones need 5.
 */
static void slow_cores_leave_the_last_long_groups(void **state)
{
    struct machine machine = {.threads = 8, .node_size = 8, .slow_threads = 4, .slow_speed = 0.3F};
    struct launch launch = {24, 1000000};

    assert_int_equal(simulate(*state, machine, launch).nanoseconds / launch.iteration_nanoseconds, 5);
    machine.hides_speeds = true;
    assert_int_equal(simulate(*state, machine, launch).nanoseconds / launch.iteration_nanoseconds, 6);
}

int main(int argc, char **argv)
{
    return RUN_TESTS(argc, argv, ON_HOST(shared_writes_grow_with_the_threads_and_not_their_square),
                     ON_HOST(nodes_keep_to_their_own_data), ON_HOST(absent_thread_costs_only_its_share),
                     ON_HOST(slow_cores_do_not_hold_up_the_end_of_many_groups),
                     ON_HOST(slow_cores_leave_the_last_long_groups));
}
