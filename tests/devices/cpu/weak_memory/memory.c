/* The C11 memory model. The compiler's instrumentation for the thread sanitizer calls this file at every
 * access of the checked code.
 *
 * Each thread has a vector clock, which says how much of every thread's past happens before its next step. A
 * releasing store keeps its thread's clock, and an acquiring load of it joins that to its own. A load may
 * read any store that coherence allows: none older than one which was written or read by a step that happens
 * before it. A sequentially consistent load reads none older than the last sequentially consistent store. */
#include "model.h"

#include <stdatomic.h>
#include <string.h>

enum { HEAP_SIZE = 16 << 10, ALIGNMENT = 128, MOST_VARIABLES = 128, MOST_STORES = 256, MOST_BLOCKS = 16 };

/* A step of each thread, counted from 1, or 0 for none. */
struct clock {
    uint16_t steps[MODEL_THREADS];
};

struct store {
    uint64_t value;
    struct clock released;
    struct clock seen; /* The first step at which each thread wrote or read it. */
};

struct variable {
    unsigned oldest_for_seq_cst; /* The number of the last sequentially consistent store. */
    /* For each thread, the value of `total_stores` when it last loaded the newest store. */
    unsigned loaded_at[MODEL_THREADS];
    unsigned store_count;
    struct store stores[MOST_STORES];
};

/* What is known of one byte. An atomic access counts as a read, so that it races only with a plain write. */
struct shadow {
    struct clock read;
    uint16_t write_step;
    uint8_t writer;
    uint8_t variable; /* One more than the number of the atomic variable that starts here, or 0. */
    bool is_freed;
};

static _Alignas(ALIGNMENT) char heap[HEAP_SIZE];
static struct shadow shadows[HEAP_SIZE];
static size_t heap_used;
static struct {
    char *start;
    size_t size;
} blocks[MOST_BLOCKS];
static unsigned block_count, freed_count;
static struct variable variables[MOST_VARIABLES];
static unsigned variable_count, total_stores;
static struct clock clocks[MODEL_THREADS];

static struct {
    const volatile void *address;
    unsigned accesses;
} weakening;

/* ---- Clocks ---- */

static void join(struct clock *clock, const struct clock *other)
{
    for (unsigned i = 0; i < MODEL_THREADS; i++)
        clock->steps[i] = MAX(clock->steps[i], other->steps[i]);
}

static uint16_t own_step(void)
{
    return clocks[model_thread].steps[model_thread];
}

static void end_step(void)
{
    if (!++clocks[model_thread].steps[model_thread])
        model_fail("livelock: the execution does not end");
}

static bool happens_before_now(unsigned thread, uint16_t step)
{
    return step <= clocks[model_thread].steps[thread];
}

void memory_order_start(unsigned thread)
{
    clocks[thread] = clocks[model_thread];
    clocks[thread].steps[thread] = 1;
    end_step();
}

/* ---- Plain accesses ---- */

static void check_access(const volatile void *address, size_t size, bool writes)
{
    size_t start = (uintptr_t)address - (uintptr_t)heap;
    for (size_t at = start; start < heap_used && at < start + size; at++) {
        struct shadow *shadow = &shadows[at];
        if (shadow->is_freed)
            model_fail("use after free: thread %u, byte %zu", model_thread, at);
        bool is_ordered = happens_before_now(shadow->writer, shadow->write_step);
        for (unsigned i = 0; writes && i < MODEL_THREADS; i++)
            is_ordered &= happens_before_now(i, shadow->read.steps[i]);
        if (!is_ordered)
            model_fail("data race: thread %u %s byte %zu", model_thread, writes ? "writes" : "reads", at);
        if (writes) {
            shadow->writer = model_thread;
            shadow->write_step = own_step();
        } else {
            shadow->read.steps[model_thread] = own_step();
        }
    }
}

void memory_reset(void)
{
    memset(heap, 0, heap_used);
    memset(shadows, 0, heap_used * sizeof *shadows);
    heap_used = block_count = freed_count = variable_count = 0;
    total_stores = 1;
    weakening.address = NULL;
    clocks[0] = (struct clock){{1}};
}

void *model_allocate(size_t size)
{
    MODEL_CHECK(block_count < MOST_BLOCKS && heap_used + size <= HEAP_SIZE);
    char *start = blocks[block_count].start = heap + heap_used;
    blocks[block_count++].size = size;
    heap_used += round_up(size, ALIGNMENT);
    check_access(start, size, true);
    return start;
}

void memory_free(void *block)
{
    for (unsigned i = 0; i < block_count; i++) {
        if (blocks[i].start != block)
            continue;
        check_access(block, blocks[i].size, true);
        for (size_t at = 0; at < blocks[i].size; at++)
            shadows[blocks[i].start - heap + at].is_freed = true;
        freed_count++;
    }
}

/* A scenario keeps its own state, which is the first block, until all threads have ended. */
bool memory_is_all_freed(void)
{
    return freed_count + 1 == block_count;
}

/* ---- Atomic accesses ---- */

/* An atomic variable starts with one store, of the value that its memory holds. */
static struct variable *variable_at(const volatile void *address, size_t size)
{
    size_t at = (uintptr_t)address - (uintptr_t)heap;
    MODEL_CHECK(at < heap_used && variable_count < MOST_VARIABLES);
    if (!shadows[at].variable) {
        struct variable *variable = &variables[variable_count];
        memset(variable, 0, offsetof(struct variable, stores) + sizeof(struct store));
        memcpy(&variable->stores[variable->store_count++].value, heap + at, size);
        shadows[at].variable = ++variable_count;
    }
    return &variables[shadows[at].variable - 1];
}

void model_weaken(const volatile void *variable, unsigned accesses)
{
    weakening.address = variable;
    weakening.accesses = accesses;
}

static int order_of(const volatile void *address, enum atomic_access access, int order)
{
    return address == weakening.address && weakening.accesses & access ? memory_order_relaxed : order;
}

static void observe(struct store *store, int order)
{
    if (!store->seen.steps[model_thread])
        store->seen.steps[model_thread] = own_step();
    if (order != memory_order_relaxed && order != memory_order_release)
        join(&clocks[model_thread], &store->released);
}

static bool is_seen_before_now(const struct store *store)
{
    for (unsigned i = 0; i < MODEL_THREADS; i++)
        if (store->seen.steps[i] && happens_before_now(i, store->seen.steps[i]))
            return true;
    return false;
}

/* A thread that only repeats a load, as when it polls, is not preempted before it. */
static uint64_t load(const volatile void *address, size_t size, int order)
{
    struct variable *variable = variable_at(address, size);
    if (variable->loaded_at[model_thread] != total_stores)
        scheduler_step();
    check_access(address, size, false);
    order = order_of(address, ATOMIC_LOADS, order);
    unsigned newest = variable->store_count - 1, oldest = newest;
    unsigned limit = order == memory_order_seq_cst ? variable->oldest_for_seq_cst : 0;
    while (oldest > limit && !is_seen_before_now(&variable->stores[oldest]))
        oldest--;
    unsigned age = scheduler_choose(newest - oldest + 1);
    variable->loaded_at[model_thread] = age ? 0 : total_stores;
    observe(&variable->stores[newest - age], order);
    return variable->stores[newest - age].value;
}

/* `released` is what an update inherits from the release sequence that it continues. */
static void append(volatile void *address, size_t size, uint64_t value, int order, struct clock released)
{
    struct variable *variable = variable_at(address, size);
    if (variable->store_count == MOST_STORES)
        model_fail("livelock: the execution does not end");
    if (order >= memory_order_release)
        join(&released, &clocks[model_thread]);
    if (order == memory_order_seq_cst)
        variable->oldest_for_seq_cst = variable->store_count;
    struct store *store = &variable->stores[variable->store_count++];
    *store = (struct store){.released = released};
    memcpy(&store->value, &value, size);
    memcpy((void *)address, &value, size);
    observe(store, memory_order_relaxed);
    total_stores++;
    end_step();
}

/* Lets other threads go first, and returns the newest store after them. */
static struct store *begin_write(volatile void *address, size_t size)
{
    struct variable *variable = variable_at(address, size);
    scheduler_step();
    check_access(address, size, false);
    return &variable->stores[variable->store_count - 1];
}

static void store(volatile void *address, size_t size, uint64_t value, int order)
{
    begin_write(address, size);
    append(address, size, value, order_of(address, ATOMIC_STORES, order), (struct clock){0});
}

static uint64_t update(volatile void *address, size_t size, struct store *old, uint64_t value, int order)
{
    order = order_of(address, ATOMIC_UPDATES, order);
    observe(old, order);
    append(address, size, value, order, old->released);
    return old->value;
}

static uint64_t compare_exchange(volatile void *address, size_t size, uint64_t expected, uint64_t value,
                                 int order, int failure_order)
{
    struct store *old = begin_write(address, size);
    if (old->value == expected)
        return update(address, size, old, value, order);
    observe(old, order_of(address, ATOMIC_UPDATES, failure_order));
    return old->value;
}

/* ---- The thread sanitizer's interface ---- */

/* Defines the function that the instrumentation calls as __tsan_NAME. */
#define HOOK(R, name, ...)                               \
    R hook_##name(__VA_ARGS__) __asm__("__tsan_" #name); \
    R hook_##name(__VA_ARGS__)

#define PLAIN_HOOK(name, size, writes)       \
    HOOK(void, name##size, void *address)    \
    {                                        \
        check_access(address, size, writes); \
    }

#define PLAIN_HOOKS(size)                   \
    PLAIN_HOOK(read, size, false)           \
    PLAIN_HOOK(write, size, true)           \
    PLAIN_HOOK(unaligned_read, size, false) \
    PLAIN_HOOK(unaligned_write, size, true)

#define UPDATE_HOOK(bits, name, result)                                                           \
    HOOK(uint##bits##_t, atomic##bits##_##name, void *address, uint##bits##_t operand, int order) \
    {                                                                                             \
        struct store *old = begin_write(address, sizeof operand);                                 \
        return update(address, sizeof operand, old, result, order);                               \
    }

#define COMPARING_HOOK(bits, name)                                                                  \
    HOOK(int, atomic##bits##_##name, void *address, uint##bits##_t *expected, uint##bits##_t value, \
         int order, int failure_order)                                                              \
    {                                                                                               \
        uint##bits##_t wanted = *expected;                                                          \
        *expected = compare_exchange(address, sizeof value, wanted, value, order, failure_order);   \
        return *expected == wanted;                                                                 \
    }

#define ATOMIC_HOOKS(bits)                                                                            \
    HOOK(uint##bits##_t, atomic##bits##_load, void *address, int order)                               \
    {                                                                                                 \
        return load(address, (bits) / 8, order);                                                      \
    }                                                                                                 \
    HOOK(void, atomic##bits##_store, void *address, uint##bits##_t value, int order)                  \
    {                                                                                                 \
        store(address, sizeof value, value, order);                                                   \
    }                                                                                                 \
    HOOK(uint##bits##_t, atomic##bits##_compare_exchange_val, void *address, uint##bits##_t expected, \
         uint##bits##_t value, int order, int failure_order)                                          \
    {                                                                                                 \
        return compare_exchange(address, sizeof value, expected, value, order, failure_order);        \
    }                                                                                                 \
    COMPARING_HOOK(bits, compare_exchange_strong)                                                     \
    COMPARING_HOOK(bits, compare_exchange_weak)                                                       \
    UPDATE_HOOK(bits, exchange, operand)                                                              \
    UPDATE_HOOK(bits, fetch_add, old->value + operand)                                                \
    UPDATE_HOOK(bits, fetch_sub, old->value - operand)                                                \
    UPDATE_HOOK(bits, fetch_or, old->value | operand)

PLAIN_HOOKS(1)
PLAIN_HOOKS(2)
PLAIN_HOOKS(4)
PLAIN_HOOKS(8)
PLAIN_HOOKS(16)
ATOMIC_HOOKS(8)
ATOMIC_HOOKS(32)
ATOMIC_HOOKS(64)

HOOK(void, read_range, void *address, size_t size)
{
    check_access(address, size, false);
}

HOOK(void, write_range, void *address, size_t size)
{
    check_access(address, size, true);
}

HOOK(void *, memset, void *to, int byte, size_t size)
{
    check_access(to, size, true);
    return memset(to, byte, size);
}

HOOK(void *, memcpy, void *to, const void *from, size_t size)
{
    check_access(from, size, false);
    check_access(to, size, true);
    return memcpy(to, from, size);
}

HOOK(void, init, void)
{
}

HOOK(void, func_entry, void *caller)
{
    (void)caller;
}

HOOK(void, func_exit, void)
{
}

/* ---- Mutexes and futexes ---- */

/* A mutex is modelled as an atomic flag in its first four bytes. */
void memory_lock(void *mutex)
{
    while (compare_exchange(mutex, sizeof(uint32_t), 0, 1, memory_order_acquire, memory_order_relaxed))
        scheduler_sleep(mutex, 0);
}

void memory_unlock(void *mutex)
{
    store(mutex, sizeof(uint32_t), 0, memory_order_release);
    scheduler_wake(mutex, MODEL_THREADS);
}

uint32_t memory_newest_word(void *address)
{
    return begin_write(address, sizeof(uint32_t))->value;
}
