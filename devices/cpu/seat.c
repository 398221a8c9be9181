/* What a seated thread does with a chore. */
#include "base/thread.h"
#include "devices/cpu/pool_state.h"

enum {
    SHARE_NANOSECONDS = 1500,     /* less than this is not worth another thread's while */
    SURPRISE_NANOSECONDS = 20000, /* a chore that was thought brief has turned out otherwise */
    PROBE_DIVISOR = 8,
    GUEST_GRACE_NANOSECONDS = 50000, /* how long seat 0 is kept for the thread that submitted */
};

static void run_units(struct seat *seat, struct work *work, uint64_t first, uint64_t end)
{
    struct chore *chore = chore_of(work);
    enum device_status status = chore->operations->run(work, &seat->memory, first, end);
    if (status != DEVICE_OK)
        chore->status = status;
}

static void finish(struct seat *seat, struct work *work, float unit_nanoseconds, uint64_t started,
                   uint64_t ended)
{
    struct chore *chore = chore_of(work);
    enum device_status status = chore->status;
    work->started = started;
    work->ended = ended;
    if (chore->operations->learn && status == DEVICE_OK)
        chore->operations->learn(work, unit_nanoseconds, ended - started);
    seat->is_finishing = true;
    work->finish(work, status,
                 status == DEVICE_OK ? NULL : "there is no room for the kernel's private memory");
    seat->is_finishing = false;
    seat->pool->running--;
}

static bool must_leave(const struct seat *seat)
{
    return seat->is_done && seat->is_done(seat->argument);
}

static void serve(struct seat *seat, struct crew *crew, bool runs_first_unit)
{
    struct pool *pool = seat->pool;
    struct work *work = crew->work;
    struct claim claim = {.share = seat->number};
    uint64_t joined = runs_first_unit ? clock_now() : crew_wait_for_head_start(crew);
    uint64_t now = joined, units = runs_first_unit;
    if (runs_first_unit) {
        crew_begin_head_start(crew, now);
        run_units(seat, work, 0, 1);
        crew_end_head_start(crew);
        now = clock_now();
    }
    bool all_claimed = false;
    while (!must_leave(seat) && !(all_claimed = !crew_claim(crew, &claim))) {
        if (now - crew->started > GUEST_GRACE_NANOSECONDS && pool->seats[0].occupant == OCCUPANT_NONE &&
            crew_wants_member(crew))
            pool_call_reserve(pool);
        run_units(seat, work, claim.first, claim.end);
        units += claim.end - claim.first;
        claim.nanoseconds = clock_now() - now;
        now += claim.nanoseconds;
    }
    seat_memory_trim(&seat->memory, now);
    if (units * 2 * crew->most_members >= chore_of(work)->units)
        atomic_store_explicit(&crew->unit_nanoseconds, (float)(now - joined) / (float)units,
                              memory_order_relaxed);
    if (!crew_leave(crew, all_claimed))
        return;
    float unit_nanoseconds = crew->unit_nanoseconds;
    uint64_t started = crew->started;
    crew_disband(crew);
    finish(seat, work, unit_nanoseconds, started, clock_now());
}

static struct crew *reserve_crew(struct pool *pool)
{
    for (unsigned i = 0; i < pool->size; i++) {
        if (!crew_reserve(&pool->crews[i]))
            continue;
        unsigned used = pool->crews_used;
        while (used <= i && !atomic_compare_exchange_weak(&pool->crews_used, &used, i + 1))
            continue;
        return &pool->crews[i];
    }
    return NULL;
}

/* Units that wait for each other need a thread each, however little they do. */
static uint32_t count_shares(const struct pool *pool, const struct chore *chore, uint64_t units)
{
    uint32_t most = MIN(pool->size, units);
    float worthwhile = chore->unit_nanoseconds * (float)units / SHARE_NANOSECONDS;
    return chore->order == START_IN_ORDER || worthwhile >= (float)most ? most : (uint32_t)worthwhile;
}

void seat_lead(struct seat *seat, struct work *work)
{
    struct pool *pool = seat->pool;
    struct chore *chore = chore_of(work);
    uint64_t started = clock_now(), done = 0;
    pool->running++;

    /* The same kernel may take far longer with other arguments, so the start of a brief chore is timed. */
    if (pool->size > 1 && chore->units > 2 && count_shares(pool, chore, chore->units) < 2) {
        done = divide_up(chore->units, PROBE_DIVISOR);
        run_units(seat, work, 0, done);
        float unit_nanoseconds = (float)(clock_now() - started) / (float)done;
        if (unit_nanoseconds * (float)chore->units > SURPRISE_NANOSECONDS)
            chore->unit_nanoseconds = unit_nanoseconds;
    }

    uint32_t share_count = count_shares(pool, chore, chore->units - done);
    struct crew *crew = share_count > 1 ? reserve_crew(pool) : NULL;
    if (crew) {
        bool runs_first_unit = crew_open(crew, work, done, share_count, started);
        pool_announce(pool, share_count - 1);
        serve(seat, crew, runs_first_unit);
        return;
    }
    run_units(seat, work, done, chore->units);
    uint64_t ended = clock_now();
    seat_memory_trim(&seat->memory, ended);
    finish(seat, work, (float)(ended - started) / (float)chore->units, started, ended);
}

static struct work *dequeue(struct pool *pool, bool is_worker)
{
    if (!pool->queued)
        return NULL;
    pthread_mutex_lock(&pool->lock);
    struct work *work = pool->queued ? CONTAINER_OF(pool->queue.next, struct work, link) : NULL;
    if (work && (is_worker || !chore_of(work)->needs_worker)) {
        list_remove(&work->link);
        pool->queued--;
    } else {
        work = NULL;
    }
    pthread_mutex_unlock(&pool->lock);
    return work;
}

bool seat_find_work(struct seat *seat)
{
    struct pool *pool = seat->pool;
    bool is_worker = seat->occupant == OCCUPANT_WORKER;
    struct work *work = seat->next;
    seat->next = NULL;
    if (!work && !is_worker)
        work = pool_take_deferred(pool);
    for (unsigned i = 0; !work && i < pool->crews_used; i++)
        if (crew_join(&pool->crews[i], is_worker)) {
            serve(seat, &pool->crews[i], false);
            return true;
        }
    if (!work)
        work = dequeue(pool, is_worker);
    if (work)
        seat_lead(seat, work);
    return work;
}
