/* What a seated thread does with a task. */
#include "base/thread.h"
#include "devices/cpu/threads/pool_state.h"

enum {
    SHARE_NANOSECONDS = 1500,     /* less than this is not worth another thread's while */
    SURPRISE_NANOSECONDS = 20000, /* a task that was thought brief has turned out otherwise */
    PROBE_DIVISOR = 8,
    GUEST_GRACE_NANOSECONDS = 50000, /* how long seat 0 is kept for the thread that submitted */
};

static void run_units(struct seat *seat, struct device_op *op, uint64_t first, uint64_t end)
{
    struct task *task = task_of(op);
    enum device_status status = task->functions->run(op, &seat->memory, first, end);
    if (status != DEVICE_OK)
        task->status = status;
}

static void finish(struct seat *seat, struct device_op *op, float unit_nanoseconds, uint64_t started,
                   uint64_t ended)
{
    struct task *task = task_of(op);
    enum device_status status = task->status;
    op->started = started;
    op->ended = ended;
    if (task->functions->learn && status == DEVICE_OK)
        task->functions->learn(op, unit_nanoseconds, ended - started);
    seat->is_finishing = true;
    op->finish(op, status, status == DEVICE_OK ? NULL : "there is no room for the kernel's private memory");
    seat->is_finishing = false;
    seat->pool->running--;
}

static bool must_leave(const struct seat *seat)
{
    return seat->is_done && seat->is_done(seat->argument);
}

static void serve(struct seat *seat, struct team *team, bool runs_first_unit)
{
    struct pool *pool = seat->pool;
    struct device_op *op = team->op;
    struct claim claim = {.share = seat->number};
    uint64_t joined = runs_first_unit ? clock_now() : team_wait_for_head_start(team);
    uint64_t now = joined, units = runs_first_unit;
    if (runs_first_unit) {
        team_begin_head_start(team, now);
        run_units(seat, op, 0, 1);
        team_end_head_start(team);
        now = clock_now();
    }
    bool all_claimed = false;
    while (!must_leave(seat) && !(all_claimed = !team_claim(team, &claim))) {
        if (now - team->started > GUEST_GRACE_NANOSECONDS && pool->seats[0].occupant == OCCUPANT_NONE &&
            team_wants_member(team))
            pool_call_reserve(pool);
        run_units(seat, op, claim.first, claim.end);
        units += claim.end - claim.first;
        claim.nanoseconds = clock_now() - now;
        now += claim.nanoseconds;
    }
    seat_memory_trim(&seat->memory, now);
    if (units * 2 * team->most_members >= task_of(op)->units)
        atomic_store_explicit(&team->unit_nanoseconds, (float)(now - joined) / (float)units,
                              memory_order_relaxed);
    if (!team_leave(team, all_claimed))
        return;
    float unit_nanoseconds = team->unit_nanoseconds;
    uint64_t started = team->started;
    team_disband(team);
    finish(seat, op, unit_nanoseconds, started, clock_now());
}

static struct team *reserve_team(struct pool *pool)
{
    for (unsigned i = 0; i < pool->size; i++) {
        if (!team_reserve(&pool->teams[i]))
            continue;
        unsigned used = pool->teams_used;
        while (used <= i && !atomic_compare_exchange_weak(&pool->teams_used, &used, i + 1))
            continue;
        return &pool->teams[i];
    }
    return NULL;
}

/* Units that wait for each other need a thread each, however little they do. */
static uint32_t count_shares(const struct pool *pool, const struct task *task, uint64_t units)
{
    uint32_t most = MIN(pool->size, units);
    float worthwhile = task->unit_nanoseconds * (float)units / SHARE_NANOSECONDS;
    return task->order == START_IN_ORDER || worthwhile >= (float)most ? most : (uint32_t)worthwhile;
}

void seat_lead(struct seat *seat, struct device_op *op)
{
    struct pool *pool = seat->pool;
    struct task *task = task_of(op);
    uint64_t started = clock_now(), done = 0;
    pool->running++;

    /* The same kernel may take far longer with other arguments, so the start of a brief task is timed. */
    if (pool->size > 1 && task->units > 2 && count_shares(pool, task, task->units) < 2) {
        done = divide_up(task->units, PROBE_DIVISOR);
        run_units(seat, op, 0, done);
        float unit_nanoseconds = (float)(clock_now() - started) / (float)done;
        if (unit_nanoseconds * (float)task->units > SURPRISE_NANOSECONDS)
            task->unit_nanoseconds = unit_nanoseconds;
    }

    uint32_t share_count = count_shares(pool, task, task->units - done);
    struct team *team = share_count > 1 ? reserve_team(pool) : NULL;
    if (team) {
        bool runs_first_unit = team_open(team, op, done, share_count, started);
        pool_announce(pool, share_count - 1);
        serve(seat, team, runs_first_unit);
        return;
    }
    run_units(seat, op, done, task->units);
    uint64_t ended = clock_now();
    seat_memory_trim(&seat->memory, ended);
    finish(seat, op, (float)(ended - started) / (float)task->units, started, ended);
}

static struct device_op *dequeue(struct pool *pool, bool is_worker)
{
    if (!pool->queued)
        return NULL;
    mutex_lock(&pool->lock);
    struct device_op *op = pool->queued ? CONTAINER_OF(pool->queue.next, struct device_op, link) : NULL;
    if (op && (is_worker || !task_of(op)->needs_worker)) {
        list_remove(&op->link);
        pool->queued--;
    } else {
        op = NULL;
    }
    mutex_unlock(&pool->lock);
    return op;
}

bool seat_find_work(struct seat *seat)
{
    struct pool *pool = seat->pool;
    bool is_worker = seat->occupant == OCCUPANT_WORKER;
    struct device_op *op = seat->next;
    seat->next = NULL;
    if (!op && !is_worker)
        op = pool_take_deferred(pool);
    for (unsigned i = 0; !op && i < pool->teams_used; i++)
        if (team_join(&pool->teams[i], is_worker)) {
            serve(seat, &pool->teams[i], false);
            return true;
        }
    if (!op)
        op = dequeue(pool, is_worker);
    if (op)
        seat_lead(seat, op);
    return op;
}
