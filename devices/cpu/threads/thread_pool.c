/* The CPU thread pool: assigns threads to slots (see pool_state.h) and ops to threads. An idle thread
 * spins briefly, and then sleeps on a futex. Nothing here allocates once the threads run, and a system
 * call is made only to wake a thread that has been idle for a while.
 *
 * thread_pool_submit sends an op along the first of these paths that applies:
 *
 *     submitted --+-- from a `finish` in this pool --> slot->next ----------------------+
 *                 +-- blocking, or surely brief ------ the caller enters slot 0 --------+
 *                 +-- a launch that is likely brief -> deferred --- the caller waits ---+--> running
 *                 |                                       | flush or timeout            |       |
 *                 |                                       v                             |       v
 *                 +-- otherwise ---------------------> queued ----- a slot is free -----+    finished
 *
 * A worker thread has three states:
 *
 *              no work                 WORKER_POLL_NANOSECONDS
 *     running --------->  spinning  --------------------------->  asleep
 *        ^                   |                                      |
 *        +-------------------+------  wake_epoch changes  ----------+
 *
 * A thread reads wake_epoch before it looks for work, and a submitter increments it after adding work, so
 * no wake-up is lost. */
#include "devices/cpu/threads/thread_pool.h"

#include "base/arch.h"
#include "base/assert.h"
#include "base/thread.h"
#include "devices/cpu/threads/pool_state.h"

#include <limits.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>

enum {
    BRIEF_NANOSECONDS = 25000,       /* Waking another thread costs about as much as this much work. */
    YIELD_AFTER_NANOSECONDS = 20000, /* After this much spinning, a thread yields between polls. */
    WORKER_POLL_NANOSECONDS = 200000,
    CALLER_POLL_NANOSECONDS = 1000000,
    TIMED_SLEEP_NANOSECONDS = 2000000,
    /* A deferred op that nobody waits for or flushes starts within two of these periods. */
    SHORT_SLEEP_NANOSECONDS = 250000,
    LONGEST_REST_NANOSECONDS = 500000000,
    WORKER_STACK_SIZE = 8 << 20, /* Native kernels expect the stack of an ordinary thread. */
};

/* The slot that the current thread occupies, in any pool, or NULL. */
static _Thread_local struct worker_slot *own_slot;

/* ---- Waking ---- */

void pool_wake_standby(struct thread_pool *pool)
{
    if (pool->standby != STANDBY_WOKEN && atomic_exchange(&pool->standby, STANDBY_WOKEN) != STANDBY_WOKEN)
        os_futex_wake(&pool->standby, 1);
}

static void start_standby_timer(struct thread_pool *pool)
{
    unsigned asleep = STANDBY_ASLEEP;
    if (pool->standby == asleep &&
        atomic_compare_exchange_strong(&pool->standby, &asleep, STANDBY_TIMED_SLEEP))
        os_futex_wake(&pool->standby, 1);
}

/* Returns how long a thread may sleep before it must free the slot's scratch memory, or 0 for no limit. */
static long longest_sleep(const struct worker_slot *slot)
{
    return slot->scratch.expiry ? SCRATCH_KEEP_NANOSECONDS : 0;
}

static bool has_available_work(const struct thread_pool *pool)
{
    for (unsigned i = 0; i < pool->teams_used; i++)
        if (team_needs_thread(&pool->teams[i]))
            return true;
    return pool->queued > 0;
}

/* Spins until the pool's wake_epoch differs from the given one, or the occupant has to leave. Returns
 * false on a timeout. */
static bool spin_for_work(const struct worker_slot *slot, unsigned wake_epoch, uint64_t timeout)
{
    uint64_t started = clock_now();
    for (;;) {
        for (int i = 0; i < 16; i++) {
            if (slot->pool->wake_epoch != wake_epoch || (slot->is_done && slot->is_done(slot->argument)))
                return true;
            arch_spin_pause();
        }
        uint64_t waited = clock_now() - started;
        if (waited > timeout)
            return false;
        if (waited > YIELD_AFTER_NANOSECONDS)
            sched_yield();
    }
}

void pool_rest(struct thread_pool *pool, unsigned wake_epoch, uint64_t nanoseconds)
{
    pool->sleepers++;
    os_futex_wait(&pool->wake_epoch, wake_epoch, (long)MIN(nanoseconds, LONGEST_REST_NANOSECONDS));
    pool->sleepers--;
}

/* ---- The pool's own threads ---- */

/* Keeps the calling thread on the NUMA node of a slot. Within the node the system may move it freely, so that
 * it can avoid other processes.
 *
 * If no processor is idle, Linux may start a worker beside the thread that made it, and takes tens of
 * milliseconds to part them. Such a worker therefore moves away first. */
static void bind_to_node(const struct worker_slot *slot)
{
    const struct topology *topology = slot->pool->topology;
    const struct processor *own = topology ? &topology->processors[slot->number] : NULL;
    struct processor_set allowed =
        own ? topology_select(topology, own->node_first, own->node_end) : slot->pool->processors;
    uint32_t current = os_current_processor();
    if (own && slot->number && current == slot->pool->starting_processor && current < MAX_PROCESSORS) {
        struct processor_set others = allowed;
        processor_set_remove(&others, current);
        os_set_thread_affinity(&others);
    }
    os_set_thread_affinity(&allowed);
}

static void release(struct thread_pool *pool)
{
    WEFT_ASSERT(pool->references > 0);
    if (--pool->references)
        return;
    WEFT_ASSERT(!pool->running && !pool->queued && !pool->deferred && !pool->sleepers);
    for (uint32_t i = 0; i < pool->size; i++)
        worker_scratch_free(&pool->slots[i].scratch);
    mutex_destroy(&pool->lock);
    free(pool->teams[0].partitions);
    free(pool->teams);
    free(pool->slots);
    free(pool->topology);
    free(pool);
}

static void run_worker(void *argument)
{
    struct worker_slot *slot = own_slot = argument;
    struct thread_pool *pool = slot->pool;
    bind_to_node(slot);
    for (unsigned wake_epoch = pool->wake_epoch; !pool->is_stopping; wake_epoch = pool->wake_epoch) {
        if (worker_slot_find_work(slot) || spin_for_work(slot, wake_epoch, WORKER_POLL_NANOSECONDS))
            continue;
        pool->sleepers++;
        while (pool->wake_epoch == wake_epoch) {
            worker_scratch_trim(&slot->scratch, clock_now());
            os_futex_wait(&pool->wake_epoch, wake_epoch, longest_sleep(slot));
        }
        pool->sleepers--;
    }
    release(pool);
}

static bool take_caller_slot(struct thread_pool *pool, enum occupant occupant)
{
    enum occupant none = OCCUPANT_NONE;
    if (own_slot || !atomic_compare_exchange_strong(&pool->slots[0].occupant, &none, occupant))
        return false;
    own_slot = pool->slots;
    return true;
}

static bool pool_is_idle(void *argument)
{
    const struct thread_pool *pool = argument;
    return !pool->running;
}

/* Runs tasks in slot 0 on the standby worker. It gives the slot up as soon as the pool is idle, since the
 * application is then about to need a processor. */
static void work_in_caller_slot(struct thread_pool *pool)
{
    struct worker_slot *slot = pool->slots;
    thread_pool_flush(pool); /* The standby worker cannot time a deferred op while it works. */
    worker_scratch_trim(&slot->scratch, clock_now());
    for (bool stays = true; stays;) {
        unsigned wake_epoch = pool->wake_epoch;
        if (worker_slot_find_work(slot))
            continue;
        slot->is_done = pool_is_idle;
        slot->argument = pool;
        stays = spin_for_work(slot, wake_epoch, WORKER_POLL_NANOSECONDS) && pool->wake_epoch != wake_epoch;
        slot->is_done = NULL;
    }
    WEFT_ASSERT(slot->occupant == OCCUPANT_WORKER && !slot->next);
    own_slot = NULL;
    slot->occupant = OCCUPANT_NONE;
}

static void sleep_until_needed(struct thread_pool *pool, unsigned wake_epoch)
{
    unsigned timed_sleep = STANDBY_TIMED_SLEEP, asleep = STANDBY_ASLEEP;
    if (!atomic_compare_exchange_strong(&pool->standby, &timed_sleep, STANDBY_ASLEEP))
        return;
    if (pool->wake_epoch == wake_epoch)
        os_futex_wait(&pool->standby, STANDBY_ASLEEP, longest_sleep(pool->slots));
    atomic_compare_exchange_strong(&pool->standby, &asleep, STANDBY_TIMED_SLEEP);
}

/* The standby worker's loop; see enum standby_state. It flushes a deferred op once a whole period has
 * passed without a new deferral. */
static void run_standby(void *argument)
{
    struct thread_pool *pool = argument;
    bind_to_node(pool->slots);
    for (unsigned state = STANDBY_TIMED_SLEEP, deferral_count = 0; !pool->is_stopping;) {
        unsigned wake_epoch = pool->wake_epoch, earlier_count = deferral_count;
        os_futex_wait(&pool->standby, state,
                      state == STANDBY_SHORT_SLEEP ? SHORT_SLEEP_NANOSECONDS : TIMED_SLEEP_NANOSECONDS);
        deferral_count = pool->deferral_count;
        pool->standby = state = deferral_count != earlier_count ? STANDBY_SHORT_SLEEP : STANDBY_TIMED_SLEEP;
        if (state == STANDBY_TIMED_SLEEP)
            thread_pool_flush(pool);
        while (
            (has_available_work(pool) || worker_scratch_has_expired(&pool->slots[0].scratch, clock_now())) &&
            take_caller_slot(pool, OCCUPANT_WORKER))
            work_in_caller_slot(pool);
        if (state == STANDBY_TIMED_SLEEP && pool->wake_epoch == wake_epoch && !pool->is_stopping)
            sleep_until_needed(pool, wake_epoch);
    }
    release(pool);
}

/* Starts the thread for a slot, with its own reference to the pool. That of slot 0 is the standby worker. */
static bool start_thread(struct thread_pool *pool, unsigned number)
{
    pool->references++;
    bool has_started = number
                           ? thread_start("weft-worker", WORKER_STACK_SIZE, run_worker, &pool->slots[number])
                           : thread_start("weft-standby", WORKER_STACK_SIZE, run_standby, pool);
    if (!has_started)
        pool->references--;
    return has_started;
}

/* Starts the threads once. The standby worker comes first, because it can do all the work alone if the
 * system refuses more threads. */
static void start_threads(struct thread_pool *pool)
{
    mutex_lock(&pool->lock);
    if (!pool->thread_count) {
        unsigned count = 0;
        pool->starting_processor = os_current_processor();
        while (count < pool->size && start_thread(pool, count))
            count++;
        pool->thread_count = count;
    }
    mutex_unlock(&pool->lock);
}

void pool_wake_workers(struct thread_pool *pool, uint32_t wanted)
{
    if (!pool->thread_count)
        start_threads(pool);
    pool->wake_epoch++;
    if (pool->sleepers)
        os_futex_wake(&pool->wake_epoch, wanted);

    if (pool->thread_count == 1 && pool->slots[0].occupant == OCCUPANT_NONE)
        pool_wake_standby(pool);
    else
        start_standby_timer(pool);
}

/* Queues the op for the pool's threads. It holds a reference to the pool meanwhile, because a queued op
 * may finish, and its sub-device be released, at any moment. */
static void enqueue(struct thread_pool *pool, struct device_op *op)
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
    pool_wake_workers(pool, 1);
    release(pool);
}

/* ---- Deferred ops ---- */

void thread_pool_flush(struct thread_pool *pool)
{
    struct device_op *op = pool_take_deferred(pool);
    if (op)
        enqueue(pool, op);
}

/* Leaves the op for its submitter's next wait. Returns false if it has to be queued instead. This thread
 * stores the op and then reads the standby worker's state, and the standby worker does the reverse, so one
 * of the two always sees the other. */
static bool defer(struct thread_pool *pool, struct device_op *op)
{
    if (!pool->thread_count || pool->deferred)
        return false;
    unsigned count = atomic_load_explicit(&pool->deferral_count, memory_order_relaxed);
    atomic_store_explicit(&pool->deferral_count, count + 1, memory_order_relaxed);
    struct device_op *none = NULL;
    if (!atomic_compare_exchange_strong(&pool->deferred, &none, op))
        return false;
    if (pool->slots[0].occupant != OCCUPANT_NONE)
        thread_pool_flush(pool);
    else if (pool->standby != STANDBY_SHORT_SLEEP)
        pool_wake_standby(pool);
    return true;
}

/* ---- Caller threads ---- */

/* Takes slot 0 if it is free, and switches to the floating-point mode that kernels expect. */
static bool enter_as_caller(struct thread_pool *pool, uint64_t *saved_state)
{
    if (!take_caller_slot(pool, OCCUPANT_CALLER))
        return false;
    *saved_state = arch_fp_mode_enter_default();
    return true;
}

/* Gives slot 0 up, and leaves whatever remains to the pool's own threads. */
static void leave_as_caller(struct thread_pool *pool, uint64_t saved_state)
{
    struct worker_slot *slot = pool->slots;
    WEFT_ASSERT(own_slot == slot && slot->occupant == OCCUPANT_CALLER);
    struct device_op *next = slot->next;
    slot->next = NULL;
    slot->is_done = NULL;
    own_slot = NULL;
    slot->occupant = OCCUPANT_NONE;
    arch_fp_mode_restore(saved_state);
    if (next)
        enqueue(pool, next);
    else if (has_available_work(pool))
        pool_wake_standby(pool);
    else if (slot->scratch.expiry)
        start_standby_timer(pool);
}

static bool is_brief(const struct task *task)
{
    return task->iteration_nanoseconds * (float)task->iterations < BRIEF_NANOSECONDS;
}

void thread_pool_submit(struct thread_pool *pool, struct device_op *op)
{
    const struct task *task = task_of(op);
    struct worker_slot *slot = own_slot;
    uint64_t saved_state;
    WEFT_ASSERT(task->iterations > 0 && !pool->is_stopping);

    /* The time of a transfer follows from its size, but that of a kernel is a guess unless it is bounded. */
    bool is_launch = op->kind == OP_LAUNCH;
    bool is_surely_brief = is_brief(task) && (!is_launch || (task->is_bounded && op->deferrable));
    bool runs_here = !task->needs_worker && (op->is_blocking || is_surely_brief);
    bool may_defer = is_launch && op->deferrable && !task->needs_worker && is_brief(task);
    if (slot && slot->pool == pool && slot->is_finishing && !slot->next &&
        (!task->needs_worker || slot->occupant == OCCUPANT_WORKER)) {
        slot->next = op;
    } else if (runs_here && enter_as_caller(pool, &saved_state)) {
        pool->references++; /* The op may be the last use of a sub-device. */
        worker_slot_start_task(pool->slots, op);
        leave_as_caller(pool, saved_state);
        release(pool);
    } else if (!may_defer || !defer(pool, op)) {
        enqueue(pool, op);
    }
}

void thread_pool_wait_and_run(struct thread_pool *pool, bool (*is_done)(void *), void *argument)
{
    uint64_t saved_state;
    if (!enter_as_caller(pool, &saved_state)) {
        thread_pool_flush(pool);
        return;
    }
    struct worker_slot *slot = pool->slots;
    slot->is_done = is_done;
    slot->argument = argument;
    while (!is_done(argument)) {
        unsigned wake_epoch = pool->wake_epoch;
        if (worker_slot_find_work(slot))
            continue;
        bool work_needs_worker = has_available_work(pool) && pool->wake_epoch == wake_epoch;
        uint64_t timeout = pool->running ? CALLER_POLL_NANOSECONDS : YIELD_AFTER_NANOSECONDS;
        if (!spin_for_work(slot, wake_epoch, work_needs_worker ? YIELD_AFTER_NANOSECONDS : timeout))
            break;
    }
    leave_as_caller(pool, saved_state);
}

/* ---- Lifetime ---- */

static void *allocate_cache_aligned(size_t size)
{
    void *memory = aligned_alloc(128, size);
    return memory ? memset(memory, 0, size) : NULL;
}

struct thread_pool *thread_pool_create(uint32_t size, const struct processor_set *processors,
                                       struct topology *topology)
{
    WEFT_ASSERT(size <= MAX_PROCESSORS && (!topology || topology->count == size));
    struct thread_pool *pool = allocate_cache_aligned(sizeof *pool);
    struct worker_slot *slots = allocate_cache_aligned(size * sizeof *slots);
    struct team *teams = allocate_cache_aligned(size * sizeof *teams);
    struct partition *partitions = aligned_alloc(128, (size_t)size * size * sizeof *partitions);
    if (!pool || !slots || !teams || !partitions) {
        free(pool), free(slots), free(teams), free(partitions), free(topology);
        return NULL;
    }
    pool->size = size;
    pool->processors = *processors;
    pool->topology = topology;
    pool->slots = slots;
    pool->teams = teams;
    pool->references = 1;
    mutex_init(&pool->lock, LOCK_THREAD_POOL);
    list_init(&pool->queue);
    for (uint32_t i = 0; i < size; i++) {
        slots[i].number = i;
        slots[i].pool = pool;
        slots[i].occupant = i ? OCCUPANT_WORKER : OCCUPANT_NONE;
        teams[i].partitions = partitions + (size_t)i * size;
    }
    return pool;
}

bool thread_pool_is_running(const struct thread_pool *pool)
{
    return pool->running;
}

void thread_pool_destroy(struct thread_pool *pool)
{
    pool->is_stopping = true;
    pool->wake_epoch++;
    os_futex_wake(&pool->wake_epoch, INT_MAX);
    pool_wake_standby(pool);
    release(pool);
}
