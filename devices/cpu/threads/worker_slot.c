/* What a thread does in a worker slot: finds an op, runs its task alone or in a team, and finishes it. */
#include "base/arch.h"
#include "base/assert.h"
#include "base/thread.h"
#include "devices/cpu/threads/pool_state.h"

enum {
    MIN_THREAD_NANOSECONDS = 1500, /* Less work than this does not repay another thread. */
    /* A task that was thought brief is estimated anew if it will take longer than this. */
    REESTIMATE_NANOSECONDS = 20000,
    PROBE_DIVISOR = 8, /* One iteration in this many is timed to check that a task is still brief. */
    CALLER_GRACE_NANOSECONDS = 50000, /* Slot 0 is kept this long for the thread that submitted. */
    /* For iterations this long, a thread gives those on better processors a moment to fill a small team. */
    PLACED_ITERATION_NANOSECONDS = 200000,
    GIVE_WAY_NANOSECONDS = 10000,
};

static void run_iterations(struct worker_slot *slot, struct device_op *op, uint64_t first, uint64_t end)
{
    struct task *task = task_of(op);
    enum device_status status = task->functions->run(op, &slot->scratch, first, end);
    if (status != DEVICE_OK)
        task->status = status;
}

static void leave_task(struct worker_slot *slot, struct device_op *op)
{
    if (task_of(op)->functions->leave)
        task_of(op)->functions->leave(op, &slot->scratch);
}

static void finish(struct worker_slot *slot, struct device_op *op, float iteration_nanoseconds,
                   uint64_t started, uint64_t ended)
{
    struct task *task = task_of(op);
    enum device_status status = task->status;
    op->started = started;
    op->ended = ended;
    if (task->functions->record_time && status == DEVICE_OK)
        task->functions->record_time(op, iteration_nanoseconds, ended - started);
    slot->is_finishing = true;
    op->finish(op, status, status == DEVICE_OK ? NULL : "there is no room for the kernel's private memory");
    slot->is_finishing = false;
    WEFT_ASSERT(slot->pool->running > 0);
    slot->pool->running--;
}

static bool must_leave(const struct worker_slot *slot)
{
    return slot->is_done && slot->is_done(slot->argument);
}

/* ---- Placement ---- */

static struct team_position position_of(const struct worker_slot *slot)
{
    const struct thread_pool *pool = slot->pool;
    const struct processor *own = pool->topology ? &pool->topology->processors[slot->number] : NULL;
    return (struct team_position){slot->number, pool->size, own ? own->node_first : 0,
                                  own ? own->node_end : pool->size};
}

/* Threads are not bound to a kind of core, so the speed is that of wherever the thread is now. */
static float current_speed(const struct thread_pool *pool)
{
    if (!pool->topology || pool->topology->fast_count == pool->size)
        return 1;
    const struct processor *processor = topology_find(pool->topology, os_current_processor());
    return processor ? processor->speed : 1;
}

/* Returns for how long a worker on a slow processor should leave the rest of the task to the others, or 0. It
 * does so only if they have no other task. */
static uint64_t rest_time(const struct worker_slot *slot, const struct team *team, const struct chunk *chunk,
                          uint64_t now)
{
    const struct thread_pool *pool = slot->pool;
    bool may_rest = chunk->speed < 1 && slot->number && team->max_threads == pool->size &&
                    pool->running == 1 && !pool->queued;
    return may_rest ? team_rest_time(team, chunk, pool->topology->fast_count, now) : 0;
}

/* A few long iterations should each get a fast core to themselves. */
static void give_way_to_better_processors(const struct thread_pool *pool, const struct team *team)
{
    if (!pool->topology || !team_needs_thread(team) || team->max_threads == pool->size ||
        team->iteration_nanoseconds < PLACED_ITERATION_NANOSECONDS)
        return;
    const struct processor *processor = topology_find(pool->topology, os_current_processor());
    if (!processor || processor->better_count < team->max_threads)
        return;
    for (uint64_t end = clock_now() + GIVE_WAY_NANOSECONDS; team_needs_thread(team) && clock_now() < end;)
        arch_spin_pause();
}

/* ---- Tasks ---- */

/* Runs chunks until none is left or the occupant has to leave. The last thread to leave finishes the op. */
static void work_in_team(struct worker_slot *slot, struct team *team, bool runs_first_iteration)
{
    struct thread_pool *pool = slot->pool;
    struct device_op *op = team->op;
    struct chunk chunk = team_first_chunk(team, position_of(slot));
    unsigned wake_epoch = pool->wake_epoch;
    uint64_t joined = runs_first_iteration ? clock_now() : team_wait_for_head_start(team);
    uint64_t now = joined, iterations = 0, rest = 0;
    if (runs_first_iteration) {
        team_begin_head_start(team, now);
        run_iterations(slot, op, 0, 1);
        team_end_head_start(team);
        iterations++;
        now = clock_now();
    }
    bool all_taken = false;
    while (!must_leave(slot)) {
        chunk.speed = current_speed(pool);
        rest = rest_time(slot, team, &chunk, now);
        if (rest)
            break;
        if (!team_take_chunk(team, &chunk)) {
            all_taken = true;
            break;
        }
        if (now - team->started > CALLER_GRACE_NANOSECONDS && pool->slots[0].occupant == OCCUPANT_NONE &&
            team_needs_thread(team))
            pool_wake_standby(pool);
        run_iterations(slot, op, chunk.first, chunk.end);
        iterations += chunk.end - chunk.first;
        chunk.nanoseconds = clock_now() - now;
        now += chunk.nanoseconds;
    }
    leave_task(slot, op);
    worker_scratch_trim(&slot->scratch, now);
    /* A thread's timing is representative only if it ran at least half of an equal part. */
    if (iterations * 2 * team->max_threads >= task_of(op)->iterations)
        atomic_store_explicit(&team->iteration_nanoseconds, (float)(now - joined) / (float)iterations,
                              memory_order_relaxed);
    if (!team_leave(team, all_taken)) {
        if (rest)
            pool_rest(pool, wake_epoch, rest);
        return;
    }
    float iteration_nanoseconds = team->iteration_nanoseconds;
    uint64_t started = team->started;
    team_release(team);
    finish(slot, op, iteration_nanoseconds, started, clock_now());
}

static struct team *acquire_team(struct thread_pool *pool)
{
    for (unsigned i = 0; i < pool->size; i++) {
        if (!team_acquire(&pool->teams[i]))
            continue;
        unsigned used = pool->teams_used;
        while (used <= i && !atomic_compare_exchange_weak(&pool->teams_used, &used, i + 1))
            continue;
        return &pool->teams[i];
    }
    return NULL;
}

/* Iterations that wait for each other need a thread each, however little they do. */
static uint32_t useful_thread_count(const struct thread_pool *pool, const struct task *task,
                                    uint64_t iterations)
{
    uint32_t most = MIN(pool->size, iterations);
    float worthwhile = task->iteration_nanoseconds * (float)iterations / MIN_THREAD_NANOSECONDS;
    return task->order == START_IN_ORDER || worthwhile >= (float)most ? most : (uint32_t)worthwhile;
}

void worker_slot_start_task(struct worker_slot *slot, struct device_op *op)
{
    struct thread_pool *pool = slot->pool;
    struct task *task = task_of(op);
    WEFT_ASSERT(slot->occupant == OCCUPANT_WORKER ||
                (slot->occupant == OCCUPANT_CALLER && !task->needs_worker));
    uint64_t started = clock_now(), done = 0;
    pool->running++;

    /* The same kernel may take far longer with other arguments, so the start of a brief task is timed. */
    if (pool->size > 1 && task->iterations > 2 && useful_thread_count(pool, task, task->iterations) < 2) {
        done = divide_up(task->iterations, PROBE_DIVISOR);
        run_iterations(slot, op, 0, done);
        float iteration_nanoseconds = (float)(clock_now() - started) / (float)done;
        if (iteration_nanoseconds * (float)task->iterations > REESTIMATE_NANOSECONDS)
            task->iteration_nanoseconds = iteration_nanoseconds;
    }

    uint32_t thread_count = useful_thread_count(pool, task, task->iterations - done);
    struct team *team = thread_count > 1 ? acquire_team(pool) : NULL;
    if (team) {
        bool runs_first_iteration = team_open(team, op, done, thread_count, started);
        pool_wake_workers(pool, thread_count - 1);
        work_in_team(slot, team, runs_first_iteration);
        return;
    }
    run_iterations(slot, op, done, task->iterations);
    leave_task(slot, op);
    uint64_t ended = clock_now();
    worker_scratch_trim(&slot->scratch, ended);
    finish(slot, op, (float)(ended - started) / (float)task->iterations, started, ended);
}

/* Takes the oldest queued op, unless it needs a worker and the occupant is a caller thread. */
static struct device_op *dequeue(struct thread_pool *pool, bool is_worker)
{
    if (!pool->queued)
        return NULL;
    mutex_lock(&pool->lock);
    struct device_op *op = pool->queued ? CONTAINER_OF(pool->queue.next, struct device_op, link) : NULL;
    if (op && (is_worker || !task_of(op)->needs_worker)) {
        list_remove(&op->link);
        pool->queued--;
        WEFT_ASSERT((pool->queued == 0) == list_is_empty(&pool->queue));
    } else {
        op = NULL;
    }
    mutex_unlock(&pool->lock);
    return op;
}

bool worker_slot_find_work(struct worker_slot *slot)
{
    struct thread_pool *pool = slot->pool;
    bool is_worker = slot->occupant == OCCUPANT_WORKER;
    struct device_op *op = slot->next;
    slot->next = NULL;
    if (!op && !is_worker)
        op = pool_take_deferred(pool);
    for (unsigned i = 0; !op && i < pool->teams_used; i++) {
        give_way_to_better_processors(pool, &pool->teams[i]);
        if (team_join(&pool->teams[i], is_worker)) {
            work_in_team(slot, &pool->teams[i], false);
            return true;
        }
    }
    if (!op)
        op = dequeue(pool, is_worker);
    if (op)
        worker_slot_start_task(slot, op);
    return op != NULL;
}
