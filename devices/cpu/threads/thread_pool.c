/* Who sits where, and how threads wait. Nothing here allocates once the threads run, and a system call is
 * only made to wake a thread that has been idle for a while. */
#include "devices/cpu/threads/thread_pool.h"

#include "base/thread.h"
#include "devices/cpu/threads/pool_state.h"

#include <limits.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>

enum {
    BRIEF_NANOSECONDS = 25000,  /* waking another thread for this much costs about as much as doing it */
    POLITE_NANOSECONDS = 20000, /* after this much polling, other threads get a turn on the processor */
    WORKER_POLL_NANOSECONDS = 200000,
    GUEST_POLL_NANOSECONDS = 1000000,
    NAP_NANOSECONDS = 2000000,
    WATCH_NANOSECONDS =
        250000, /* Deferred work that nobody waits for or flushes starts within two of these. */
    WORKER_STACK_SIZE = 8 << 20, /* Native kernels expect the stack of an ordinary thread. */
};

static _Thread_local struct seat *own_seat;

/* ---- Waking ---- */

void pool_call_reserve(struct pool *pool)
{
    if (pool->reserve != RESERVE_CALLED && atomic_exchange(&pool->reserve, RESERVE_CALLED) != RESERVE_CALLED)
        os_futex_wake(&pool->reserve, 1);
}

static void make_reserve_nap(struct pool *pool)
{
    unsigned asleep = RESERVE_ASLEEP;
    if (pool->reserve == asleep && atomic_compare_exchange_strong(&pool->reserve, &asleep, RESERVE_NAPPING))
        os_futex_wake(&pool->reserve, 1);
}

/* A thread has to wake up to give back its seat's memory. The result is 0 if it may sleep for ever. */
static long longest_sleep(const struct seat *seat)
{
    return seat->memory.expiry ? SEAT_MEMORY_KEEP_NANOSECONDS : 0;
}

static bool has_spare_work(const struct pool *pool)
{
    for (unsigned i = 0; i < pool->teams_used; i++)
        if (team_wants_member(&pool->teams[i]))
            return true;
    return pool->queued;
}

/* Polls until there is news, or a guest is done. False if the time ran out first. */
static bool poll_for_news(const struct seat *seat, unsigned news, uint64_t patience)
{
    uint64_t started = clock_now();
    for (;;) {
        for (int i = 0; i < 16; i++) {
            if (seat->pool->news != news || (seat->is_done && seat->is_done(seat->argument)))
                return true;
            machine_pause();
        }
        uint64_t waited = clock_now() - started;
        if (waited > patience)
            return false;
        if (waited > POLITE_NANOSECONDS)
            sched_yield();
    }
}

/* ---- The pool's own threads ---- */

static void release(struct pool *pool)
{
    if (--pool->references)
        return;
    for (uint32_t i = 0; i < pool->size; i++)
        seat_memory_free(&pool->seats[i].memory);
    mutex_destroy(&pool->lock);
    free(pool->teams[0].shares);
    free(pool->teams);
    free(pool->seats);
    free(pool);
}

static void run_worker(void *argument)
{
    struct seat *seat = own_seat = argument;
    struct pool *pool = seat->pool;
    os_set_thread_affinity(&pool->processors);
    for (unsigned news = pool->news; !pool->is_stopping; news = pool->news) {
        if (seat_find_work(seat) || poll_for_news(seat, news, WORKER_POLL_NANOSECONDS))
            continue;
        pool->sleepers++;
        while (pool->news == news) {
            seat_memory_trim(&seat->memory, clock_now());
            os_futex_wait(&pool->news, news, longest_sleep(seat));
        }
        pool->sleepers--;
    }
    release(pool);
}

static bool take_first_seat(struct pool *pool, enum occupant occupant)
{
    enum occupant none = OCCUPANT_NONE;
    if (own_seat || !atomic_compare_exchange_strong(&pool->seats[0].occupant, &none, occupant))
        return false;
    own_seat = pool->seats;
    return true;
}

static bool pool_is_idle(void *argument)
{
    const struct pool *pool = argument;
    return !pool->running;
}

/* Gives the seat up as soon as the pool runs dry, since the host is about to need a processor. */
static void stand_in(struct pool *pool)
{
    struct seat *seat = pool->seats;
    pool_flush(pool); /* The reserve cannot watch deferred work from here. */
    seat_memory_trim(&seat->memory, clock_now());
    for (bool stays = true; stays;) {
        unsigned news = pool->news;
        if (seat_find_work(seat))
            continue;
        seat->is_done = pool_is_idle;
        seat->argument = pool;
        stays = poll_for_news(seat, news, WORKER_POLL_NANOSECONDS) && pool->news != news;
        seat->is_done = NULL;
    }
    own_seat = NULL;
    seat->occupant = OCCUPANT_NONE;
}

static void sleep_until_needed(struct pool *pool, unsigned news)
{
    unsigned napping = RESERVE_NAPPING, asleep = RESERVE_ASLEEP;
    if (!atomic_compare_exchange_strong(&pool->reserve, &napping, RESERVE_ASLEEP))
        return;
    if (pool->news == news)
        os_futex_wait(&pool->reserve, RESERVE_ASLEEP, longest_sleep(pool->seats));
    atomic_compare_exchange_strong(&pool->reserve, &asleep, RESERVE_NAPPING);
}

/* The reserve naps while the pool is in use, so that submitting need not wake it, and sleeps otherwise. Its
 * naps are shorter while work is being deferred, and it flushes work that has been left for a whole nap. */
static void run_reserve(void *argument)
{
    struct pool *pool = argument;
    os_set_thread_affinity(&pool->processors);
    for (unsigned state = RESERVE_NAPPING, deferral_count = 0; !pool->is_stopping;) {
        unsigned news = pool->news, earlier_count = deferral_count;
        os_futex_wait(&pool->reserve, state, state == RESERVE_WATCHING ? WATCH_NANOSECONDS : NAP_NANOSECONDS);
        deferral_count = pool->deferral_count;
        pool->reserve = state = deferral_count != earlier_count ? RESERVE_WATCHING : RESERVE_NAPPING;
        if (state == RESERVE_NAPPING)
            pool_flush(pool);
        while ((has_spare_work(pool) || seat_memory_has_expired(&pool->seats[0].memory, clock_now())) &&
               take_first_seat(pool, OCCUPANT_WORKER))
            stand_in(pool);
        if (state == RESERVE_NAPPING && pool->news == news && !pool->is_stopping)
            sleep_until_needed(pool, news);
    }
    release(pool);
}

/* The reserve comes first: it can do all the work alone if the system refuses more threads. */
static void start_threads(struct pool *pool)
{
    mutex_lock(&pool->lock);
    unsigned count = pool->thread_count;
    for (bool going = !count; going && count < pool->size; count += going) {
        pool->references++;
        going = count ? thread_start("weft-worker", WORKER_STACK_SIZE, run_worker, &pool->seats[count])
                      : thread_start("weft-reserve", WORKER_STACK_SIZE, run_reserve, pool);
        pool->references -= !going;
    }
    pool->thread_count = count;
    mutex_unlock(&pool->lock);
}

void pool_announce(struct pool *pool, uint32_t wanted)
{
    if (!pool->thread_count)
        start_threads(pool);
    pool->news++;
    if (pool->sleepers)
        os_futex_wake(&pool->news, wanted);

    if (pool->thread_count == 1 && pool->seats[0].occupant == OCCUPANT_NONE)
        pool_call_reserve(pool);
    else
        make_reserve_nap(pool);
}

/* Once it is queued, the work may end and its sub-device be released at any moment. */
static void enqueue(struct pool *pool, struct device_op *op)
{
    if (!pool->thread_count)
        start_threads(pool);
    if (!pool->thread_count) {
        op->finish(op, DEVICE_NO_HOST_MEMORY, "the system refuses to start a thread");
        return;
    }
    mutex_lock(&pool->lock);
    pool->references++;
    list_append(&pool->queue, &op->link);
    pool->queued++;
    mutex_unlock(&pool->lock);
    pool_announce(pool, 1);
    release(pool);
}

/* ---- Deferred work ---- */

void pool_flush(struct pool *pool)
{
    struct device_op *op = pool_take_deferred(pool);
    if (op)
        enqueue(pool, op);
}

/* The work is stored before the reserve's state is read, and the reserve does the opposite, so one of the two
 * always sees the other. Returns false if the work has to be queued instead. */
static bool defer(struct pool *pool, struct device_op *op)
{
    if (!pool->thread_count || pool->deferred)
        return false;
    unsigned count = atomic_load_explicit(&pool->deferral_count, memory_order_relaxed);
    atomic_store_explicit(&pool->deferral_count, count + 1, memory_order_relaxed);
    struct device_op *none = NULL;
    if (!atomic_compare_exchange_strong(&pool->deferred, &none, op))
        return false;
    if (pool->seats[0].occupant != OCCUPANT_NONE)
        pool_flush(pool);
    else if (pool->reserve != RESERVE_WATCHING)
        pool_call_reserve(pool);
    return true;
}

/* ---- Guests ---- */

static bool admit_guest(struct pool *pool, unsigned *saved_state)
{
    if (!take_first_seat(pool, OCCUPANT_GUEST))
        return false;
    *saved_state = machine_enter_default_state();
    return true;
}

static void dismiss_guest(struct pool *pool, unsigned saved_state)
{
    struct seat *seat = pool->seats;
    struct device_op *next = seat->next;
    seat->next = NULL;
    seat->is_done = NULL;
    own_seat = NULL;
    seat->occupant = OCCUPANT_NONE;
    machine_restore_state(saved_state);
    if (next)
        enqueue(pool, next);
    else if (has_spare_work(pool))
        pool_call_reserve(pool);
    else if (seat->memory.expiry)
        make_reserve_nap(pool);
}

static bool is_brief(const struct task *task)
{
    return task->unit_nanoseconds * (float)task->units < BRIEF_NANOSECONDS;
}

void pool_submit(struct pool *pool, struct device_op *op)
{
    const struct task *task = task_of(op);
    struct seat *seat = own_seat;
    unsigned saved_state;

    /* The time of a transfer follows from its size, but that of a kernel is a guess unless it is bounded. */
    bool is_launch = op->kind == OP_LAUNCH;
    bool is_surely_brief = is_brief(task) && (!is_launch || (task->is_bounded && op->deferrable));
    bool runs_here = !task->needs_worker && (op->is_blocking || is_surely_brief);
    bool may_defer = is_launch && op->deferrable && !task->needs_worker && is_brief(task);
    if (seat && seat->pool == pool && seat->is_finishing && !seat->next &&
        (!task->needs_worker || seat->occupant == OCCUPANT_WORKER)) {
        seat->next = op;
    } else if (runs_here && admit_guest(pool, &saved_state)) {
        pool->references++; /* The work may be the last use of a sub-device. */
        seat_lead(pool->seats, op);
        dismiss_guest(pool, saved_state);
        release(pool);
    } else if (!may_defer || !defer(pool, op)) {
        enqueue(pool, op);
    }
}

void pool_help(struct pool *pool, bool (*is_done)(void *), void *argument)
{
    unsigned saved_state;
    if (!admit_guest(pool, &saved_state)) {
        pool_flush(pool);
        return;
    }
    struct seat *seat = pool->seats;
    seat->is_done = is_done;
    seat->argument = argument;
    while (!is_done(argument)) {
        unsigned news = pool->news;
        if (seat_find_work(seat))
            continue;
        bool is_barred = has_spare_work(pool) && pool->news == news;
        uint64_t patience = pool->running ? GUEST_POLL_NANOSECONDS : POLITE_NANOSECONDS;
        if (!poll_for_news(seat, news, is_barred ? POLITE_NANOSECONDS : patience))
            break;
    }
    dismiss_guest(pool, saved_state);
}

/* ---- Lifetime ---- */

static void *allocate_lines(size_t size)
{
    void *memory = aligned_alloc(128, size);
    return memory ? memset(memory, 0, size) : NULL;
}

struct pool *pool_create(uint32_t size, const struct processor_set *processors)
{
    struct pool *pool = allocate_lines(sizeof *pool);
    struct seat *seats = allocate_lines(size * sizeof *seats);
    struct team *teams = allocate_lines(size * sizeof *teams);
    struct share *shares = aligned_alloc(128, (size_t)size * size * sizeof *shares);
    if (!pool || !seats || !teams || !shares) {
        free(pool), free(seats), free(teams), free(shares);
        return NULL;
    }
    pool->size = size;
    pool->processors = *processors;
    pool->seats = seats;
    pool->teams = teams;
    pool->references = 1;
    mutex_init(&pool->lock, LOCK_THREAD_POOL);
    list_init(&pool->queue);
    for (uint32_t i = 0; i < size; i++) {
        seats[i].number = i;
        seats[i].pool = pool;
        seats[i].occupant = i ? OCCUPANT_WORKER : OCCUPANT_NONE;
        teams[i].shares = shares + (size_t)i * size;
    }
    return pool;
}

void pool_destroy(struct pool *pool)
{
    pool->is_stopping = true;
    pool->news++;
    os_futex_wake(&pool->news, INT_MAX);
    pool_call_reserve(pool);
    release(pool);
}
