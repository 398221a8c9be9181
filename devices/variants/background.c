/* Compiles candidates on threads of their own, without taking noticeable time from the application.
 *
 * The threads have a low priority. While kernels occupy the host's cores, a round may compile only for a
 * small share of the time that its launches have taken; while those cores are idle, for a multiple of it. All
 * rounds together use at most half a core on average, beyond a first allowance. */
#include "base/log.h"
#include "base/os.h"
#include "base/thread.h"
#include "devices/variants/tuning_round.h"

#include <unistd.h>

enum {
    NICENESS = 17,
    STACK_SIZE = 1 << 20,
    MOST_THREADS =
        4, /* for a device that does not run on the host's cores; for one that does, there is one */

    /* A candidate is expected to take this many times as long as the base's code generation did. */
    COST_FACTOR = 2,

    /* The time that a round may spend on compiling, over the time of its launches. The second holds once half
     * of the allowance is spent, which leaves the rest to the kernels that matter most. */
    GENEROUS_RATIO = 4,
    SCARCE_DIVISOR = 4,

    /* The time of a round's launches over the time that it may take from them for compiling. */
    BUSY_DIVISOR = 40,

    /* The cores count as idle after this many looks in a row, a millisecond apart. A thread that finds them
     * busy looks again after a longer pause, and ends after some of those, so that another round gets its
     * turn. */
    IDLE_LOOKS = 3,
    BUSY_PAUSE_MICROSECONDS = 20000,
    BUSY_PAUSES = 5,

    /* The wall-clock time that earns one unit of processor time. */
    WALL_PER_PROCESSOR_TIME = 2,

    /* A load that an exit would have to wait for is started only if the process is this many times older. */
    AGE_FACTOR = 16,
};

/* The allowance, as the wall-clock time that earns it. */
static const int64_t allowance = 4000000000;

/* The age of a process when it makes its first program for a GPU, whose driver takes about this to start. */
static const uint64_t initial_age = 400000000;

static _Atomic uint64_t first_program_time;

/* The time at which all compilations so far will have been earned. */
static _Atomic int64_t paid_until = INT64_MIN;

/* The process id in the upper half, so that a forked child starts at zero, and the count of threads below. */
static _Atomic uint64_t running_threads;

void background_start_clock(void)
{
    uint64_t unset = 0;
    atomic_compare_exchange_strong(&first_program_time, &unset, clock_now());
}

/* Concurrent callers may each be allowed the last of the budget, which is harmless. */
static bool is_affordable(const struct tuning_round *round)
{
    uint64_t generation = round->base->variant.facts.nanoseconds, now = clock_now();
    if (round->base->table->program->functions->exit_waits_for_load &&
        now - first_program_time + initial_age < AGE_FACTOR * generation)
        return false;

    int64_t paid = paid_until;
    uint64_t earned = round->meter.nanoseconds;
    bool is_scarce = paid > (int64_t)now - allowance / 2;
    uint64_t limit = is_scarce ? earned / SCARCE_DIVISOR : earned * GENEROUS_RATIO;
    return paid <= (int64_t)now && (round->compilations + 1) * generation * COST_FACTOR <= limit;
}

/* A negative amount of processor time is a refund. */
static void pay(int64_t nanoseconds)
{
    int64_t earliest = (int64_t)clock_now() - allowance, paid = paid_until;
    while (!atomic_compare_exchange_weak(&paid_until, &paid,
                                         MAX(paid, earliest) + nanoseconds * WALL_PER_PROCESSOR_TIME))
        continue;
}

static bool reserve_thread(uint32_t most)
{
    uint64_t process = (uint64_t)getpid() << 32, state = running_threads;
    for (;;) {
        uint32_t count = (state & ~(uint64_t)UINT32_MAX) == process ? (uint32_t)state : 0;
        if (count >= most)
            return false;
        if (atomic_compare_exchange_weak(&running_threads, &state, process | (count + 1)))
            return true;
    }
}

/* Takes the first wanted arm. Back ends propose the most promising candidates first. */
static bool claim_arm(struct tuning_round *round, uint32_t *arm)
{
    unsigned wanted = round->wanted;
    while (wanted && !atomic_compare_exchange_weak(&round->wanted, &wanted, wanted & (wanted - 1)))
        continue;
    *arm = wanted ? __builtin_ctz(wanted) : 0;
    return wanted;
}

/* A candidate that fails is left out. */
static bool compile_arm(struct tuning_round *round, uint32_t arm)
{
    const struct kernel_variants *table = round->base->table;
    struct bytes log = {0};
    bool is_loaded = variant_compile(table, round->arms[arm], &log) == DEVICE_OK;
    if (is_loaded)
        round->loaded |= 1U << arm;
    else
        log_print(LOG_INFO, "kernel %s: a variant is left out: %s", table->kernel->name, bytes_text(&log));
    bytes_free(&log);
    return is_loaded;
}

bool background_start_thread(struct tuning_round *round, void (*run)(void *))
{
    struct device_program *program = round->base->table->program;
    program->references++;
    if (thread_start("weft-tuner", STACK_SIZE, run, round))
        return true;
    program->references--;
    return false;
}

static bool stays_idle(bool (*occupies_host)(void))
{
    for (unsigned look = 0; look < IDLE_LOOKS; look++) {
        usleep(1000);
        if (occupies_host())
            return false;
    }
    return true;
}

/* A low priority alone does not protect kernels: a worker that is preempted holds up its whole launch. So
 * this waits until the round has earned the time of a compilation, or the cores are idle. Returns false if
 * neither happens soon. */
static bool wait_for_a_core(struct tuning_round *round)
{
    bool (*occupies_host)(void) = round->base->table->program->functions->occupies_host;
    uint64_t generation = round->base->variant.facts.nanoseconds;
    for (unsigned pause = 0; pause < BUSY_PAUSES; pause++) {
        if (!occupies_host || stays_idle(occupies_host))
            return true;
        if ((round->busy_compilations + 1) * generation * BUSY_DIVISOR <= round->meter.nanoseconds) {
            round->busy_compilations++;
            return true;
        }
        usleep(BUSY_PAUSE_MICROSECONDS);
    }
    return false;
}

static void compile_wanted_arms(void *argument)
{
    struct tuning_round *round = argument;
    struct device_program *program = round->base->table->program;
    os_lower_thread_priority(NICENESS);
    for (uint32_t arm; !program->is_released && round->wanted && is_affordable(round) &&
                       wait_for_a_core(round) && claim_arm(round, &arm);) {
        /* The expected cost is paid first, so that other threads see it. The real one is that of generating
         * the code on a compile thread, and of loading it on this one. */
        int64_t expected = (int64_t)round->base->variant.facts.nanoseconds * COST_FACTOR;
        uint64_t started = clock_thread_time();
        round->compilations++;
        pay(expected);
        compile_arm(round, arm);
        pay((int64_t)(clock_thread_time() - started + round->arms[arm]->facts.nanoseconds) - expected);
    }
    running_threads--;
    variants_unref(program);
}

void background_compile(struct tuning_round *round)
{
    const struct device *device = round->base->table->program->device;
    if (is_affordable(round) && reserve_thread(device->capabilities.runs_on_host_cores ? 1 : MOST_THREADS) &&
        !background_start_thread(round, compile_wanted_arms))
        running_threads--;
}

/* The code is almost always in the cache, so this keeps the application's priority and pays nothing. */
static void load_saved_winner(void *argument)
{
    struct tuning_round *round = argument;
    uint32_t arm = round->saved_winner;
    if (compile_arm(round, arm)) {
        round->incumbent = arm;
        log_print(LOG_DEBUG, "kernel %s: variant number %u won in an earlier process",
                  round->base->table->kernel->name, arm);
    }
    round->saved_winner = BASE_ARM;
    variants_unref(round->base->table->program);
}

void background_restore(struct tuning_round *round)
{
    if (!atomic_exchange(&round->is_restoring, true) && !background_start_thread(round, load_saved_winner))
        round->saved_winner = BASE_ARM;
}
