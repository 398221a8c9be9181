/* Each scenario submits jobs as the runtime would. A job's data is in plain variables, so the checker finds
 * a race wherever the pool fails to order the submitter, the iterations, `finish` and the waiter. */
#include "scenarios.h"

#include "model.h"

#include "base/thread.h"
#include "devices/cpu/threads/pool_state.h"
#include "devices/cpu/threads/thread_pool.h"

#include <limits.h>
#include <sched.h>

enum { MOST_ITERATIONS = 4, JOB_COUNT = 3 };

/* The estimated nanoseconds of an iteration, with which a task runs on one thread, or in a team. */
enum { BRIEF = 100, LONG = 100000 };

struct job {
    struct device_op op;
    struct thread_pool *pool;
    unsigned inputs[MOST_ITERATIONS], outputs[MOST_ITERATIONS], sum;
    uint64_t head_start_end; /* Until this time, an iteration may count on the first to have ended. */
    bool iterations_meet;    /* No iteration ends until all have started. */
    atomic_uint started_count;
    struct job *successor; /* `finish` submits it. */
    bool destroys_pool;    /* `finish` does that, as when it drops the last reference to a sub-device. */
    atomic_uint is_done;
};

struct world {
    struct thread_pool *pool;
    struct job jobs[JOB_COUNT];
    atomic_uint has_other_thread_ended;
};

/* ---- Jobs ---- */

static enum device_status run(struct device_op *op, struct worker_scratch *scratch, uint64_t first,
                              uint64_t end)
{
    struct job *job = CONTAINER_OF(op, struct job, op);
    scratch->block.size++; /* Only the slot's occupant may touch this. */
    for (uint64_t i = first; i < end; i++) {
        if (i && model_time() < job->head_start_end)
            MODEL_CHECK(job->outputs[0] == job->inputs[0]);
        job->outputs[i] += job->inputs[i];
    }
    if (job->iterations_meet) {
        atomic_fetch_add_explicit(&job->started_count, end - first, memory_order_relaxed);
        while (atomic_load_explicit(&job->started_count, memory_order_relaxed) < task_of(op)->iterations)
            sched_yield();
    }
    return DEVICE_OK;
}

static void signal_flag(atomic_uint *flag)
{
    atomic_store_explicit(flag, 1, memory_order_release);
    os_futex_wake(flag, INT_MAX);
}

static void await_flag(atomic_uint *flag)
{
    while (!atomic_load_explicit(flag, memory_order_acquire))
        os_futex_wait(flag, 0, 0);
}

static void finish(struct device_op *op, enum device_status status, const char *message)
{
    struct job *job = CONTAINER_OF(op, struct job, op);
    MODEL_CHECK(status == DEVICE_OK && !message);
    for (uint64_t i = 0; i < task_of(op)->iterations; i++)
        job->sum += job->outputs[i];
    if (job->successor)
        thread_pool_submit(job->pool, &job->successor->op);
    if (job->destroys_pool)
        thread_pool_destroy(job->pool);
    signal_flag(&job->is_done);
}

static struct job *prepare(struct world *world, unsigned number, uint64_t iterations, float nanoseconds)
{
    static const struct task_functions functions = {.run = run};
    struct job *job = &world->jobs[number];
    job->pool = world->pool;
    job->op.kind = OP_LAUNCH;
    job->op.finish = finish;
    task_of(&job->op)->functions = &functions;
    task_of(&job->op)->iterations = iterations;
    task_of(&job->op)->iteration_nanoseconds = nanoseconds;
    for (unsigned i = 0; i < iterations; i++)
        job->inputs[i] = 1 << 4 * i;
    return job;
}

static void submit(struct job *job)
{
    thread_pool_submit(job->pool, &job->op);
}

static bool is_done(void *job)
{
    return atomic_load_explicit(&((struct job *)job)->is_done, memory_order_acquire);
}

/* Sleeps until the job is done, and checks that each iteration ran once. */
static void await(struct job *job)
{
    await_flag(&job->is_done);
    MODEL_CHECK(job->sum == 0x1111U >> 4 * (MOST_ITERATIONS - task_of(&job->op)->iterations));
}

static void help_and_await(struct job *job)
{
    thread_pool_wait_and_run(job->pool, is_done, job);
    await(job);
}

/* Starts the pool's threads, with the last job. */
static void warm_up(struct world *world)
{
    struct job *job = prepare(world, JOB_COUNT - 1, 1, LONG);
    submit(job);
    await(job);
}

/* ---- Scenarios ---- */

static void team_is_reused(struct world *world)
{
    for (unsigned i = 0; i < JOB_COUNT; i++) {
        struct job *job = prepare(world, i, 3, LONG);
        job->op.is_blocking = i != 1;
        submit(job);
        help_and_await(job);
    }
    thread_pool_destroy(world->pool);
}

/* The task is short enough to get the longest head start, of a millisecond. */
static void first_iteration_has_a_head_start(struct world *world)
{
    model_set_tick(15000);
    warm_up(world);
    struct job *job = prepare(world, 0, MOST_ITERATIONS, 900);
    task_of(&job->op)->order = START_FIRST_AHEAD;
    job->head_start_end = model_time() + 1000000;
    job->op.is_blocking = true;
    submit(job);
    help_and_await(job);
    thread_pool_destroy(world->pool);
}

/* Nobody flushes or waits for the first job, so the standby worker has to notice it. */
static void deferred_ops_start(struct world *world)
{
    warm_up(world);
    for (unsigned i = 0; i < 2; i++) {
        struct job *job = prepare(world, i, 1, BRIEF);
        job->op.deferrable = true;
        submit(job);
        (i ? help_and_await : await)(job);
    }
    thread_pool_destroy(world->pool);
}

/* The job ends only if every slot's thread wakes. The pause lets them fall asleep just as it is submitted, or
 * long before. */
static void every_thread_wakes(struct world *world)
{
    warm_up(world);
    for (unsigned i = 0; i < 2; i++) {
        struct job *job = prepare(world, i, world->pool->size, LONG);
        job->iterations_meet = task_of(&job->op)->needs_worker = true;
        task_of(&job->op)->order = START_IN_ORDER;
        os_futex_wait(&job->is_done, 0, i ? 10000000 : 300000);
        submit(job);
        help_and_await(job);
    }
    thread_pool_destroy(world->pool);
}

static void finish_submits_and_destroys(struct world *world)
{
    struct job *first = prepare(world, 0, 2, LONG), *last = prepare(world, 2, 2, LONG);
    first->successor = prepare(world, 1, 1, BRIEF);
    first->successor->successor = last;
    first->op.is_blocking = last->destroys_pool = true;
    submit(first);
    await(last);
}

static void submit_from_other_thread(void *argument)
{
    struct world *world = argument;
    struct job *job = prepare(world, 1, 2, LONG);
    job->op.is_blocking = true;
    submit(job);
    help_and_await(job);
    signal_flag(&world->has_other_thread_ended);
}

static void two_threads_submit(struct world *world)
{
    thread_start("other", 0, submit_from_other_thread, world);
    for (unsigned i = 0; i < JOB_COUNT; i += 2) {
        struct job *job = prepare(world, i, 2, i ? BRIEF : LONG);
        job->op.deferrable = true;
        submit(job);
        help_and_await(job);
    }
    await_flag(&world->has_other_thread_ended);
    thread_pool_destroy(world->pool);
}

void trial_run(void *argument)
{
    static const struct processor_set processors;
    const struct trial *trial = argument;
    struct world *world = model_allocate(sizeof *world);
    world->pool = thread_pool_create(trial->pool_size, &processors, NULL);
    if (trial->variable)
        model_weaken(trial->variable(world), trial->weakened);
    trial->scenario(world);
}

#define SOUND(scenario, size) {#scenario ", " #size " slots", scenario, size, NULL, 0}
const struct trial sound_trials[] = {
    SOUND(team_is_reused, 2),
    SOUND(team_is_reused, 3),
    SOUND(first_iteration_has_a_head_start, 2),
    SOUND(deferred_ops_start, 1),
    SOUND(deferred_ops_start, 2),
    SOUND(every_thread_wakes, 2),
    SOUND(every_thread_wakes, 3),
    SOUND(finish_submits_and_destroys, 2),
    SOUND(two_threads_submit, 1),
    SOUND(two_threads_submit, 2),
    {0},
};

/* ---- Planted faults ---- */

#define VARIABLE(name, path)                                    \
    static const volatile void *name(const struct world *world) \
    {                                                           \
        return &world->pool->path;                              \
    }
VARIABLE(team_state, teams[0].state)
VARIABLE(team_remaining, teams[0].remaining)
VARIABLE(team_is_in_use, teams[0].is_in_use)
VARIABLE(team_head_start_end, teams[0].head_start_end)
VARIABLE(occupant, slots[0].occupant)
VARIABLE(deferred, deferred)
VARIABLE(references, references)
VARIABLE(sleepers, sleepers)
VARIABLE(standby, standby)

#define WEAKENED(variable, accesses, scenario, size) \
    {"relaxed " #accesses " of " #variable, scenario, size, variable, ATOMIC_##accesses}
const struct trial weakened_trials[] = {
    WEAKENED(team_state, STORES, team_is_reused, 2),
    WEAKENED(team_remaining, UPDATES, team_is_reused, 2),
    WEAKENED(team_is_in_use, STORES, two_threads_submit, 2),
    WEAKENED(team_head_start_end, STORES, first_iteration_has_a_head_start, 2),
    WEAKENED(occupant, STORES, two_threads_submit, 2),
    WEAKENED(deferred, UPDATES, deferred_ops_start, 2),
    WEAKENED(references, UPDATES, finish_submits_and_destroys, 2),
    WEAKENED(sleepers, LOADS, every_thread_wakes, 2),
    WEAKENED(standby, LOADS, deferred_ops_start, 2),
    {0},
};
