/* Rivals of a base variant: watches which values stay the same, compiles variants that assume them, and times
 * those against the base on the application's own launches. */
#include "base/log.h"
#include "base/settings.h"
#include "base/thread.h"
#include "devices/range.h"
#include "devices/variant_table.h"

#include <math.h>
#include <semaphore.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

enum {
    RUNS_ALL_TIMED = 16, /* later ones are sampled, as timing a run on a GPU costs as much as launching it */
    SAMPLING_PERIOD = 16,
    LEAST_RUNS = 2,
    NICENESS = 8,
    COMPILER_SHARE = 7, /* at that niceness it gets one part in so many of a core that kernels want */
    LEAST_NANOSECONDS = 5000000,
    CHEAP_NANOSECONDS = 200000000,
    REPORTS_EACH = 3,
    MOST_TIMED_RUNS = 256, /* of a contest whose reports lag behind */
    COMPILE_STACK_SIZE = 1 << 20,
};

/* Rivals assume more than the base, so only a clear loss counts against them. */
static const float base_handicap = 1.02F;

/* A contender that takes this many times as long as another gets no more turns. */
static const float hopeless = 1.5F;

struct contender {
    struct variant *variant;
    struct stopwatch stopwatch;
};

struct contest {
    struct base_variant *base;
    struct launch_header header;
    struct specialization steady; /* the base's, then the steady values */
    _Atomic(const struct variant *) winner;
    atomic_uint turn;
    unsigned contender_count;
    struct contender contenders[1 + MAX_RIVALS]; /* the base is first */
    struct variant rivals[MAX_RIVALS];
};

/* One contest is compiled at a time. This holds a process id, so that a forked child finds it free. */
static atomic_int compiling_process;

#define RELAXED_LOAD(object) atomic_load_explicit(&(object), memory_order_relaxed)
#define RELAXED_STORE(object, value) atomic_store_explicit(&(object), value, memory_order_relaxed)

static void add_candidate(struct kernel_variants *table, size_t offset, size_t size)
{
    if (table->candidate_count < SPECIALIZATION_MAX_CONSTANTS)
        table->candidates[table->candidate_count++] = (struct block_constant){offset, size, 0};
}

void contests_list_candidates(struct kernel_variants *table)
{
    const struct kernel_description *kernel = table->kernel;
    for (size_t at = 0; at < 3 * sizeof(uint64_t); at += sizeof(uint64_t)) {
        add_candidate(table, offsetof(struct launch_header, global_size) + at, sizeof(uint64_t));
        if (kernel->observes_groups)
            add_candidate(table, offsetof(struct launch_header, group_count) + at, sizeof(uint64_t));
    }
    for (uint32_t i = 0; i < kernel->argument_count; i++) {
        const struct argument_description *argument = &kernel->arguments[i];
        if (argument->is_integer)
            add_candidate(table, argument->offset, argument->size);
        if (argument->kind != ARGUMENT_IMAGE)
            continue;
        add_candidate(table, argument->offset + offsetof(struct image_descriptor, width), sizeof(uint32_t));
        add_candidate(table, argument->offset + offsetof(struct image_descriptor, height), sizeof(uint32_t));
        add_candidate(table, argument->offset + offsetof(struct image_descriptor, row_pitch),
                      sizeof(uint32_t));
    }
}

void contests_free(struct base_variant *base)
{
    const struct device_program *program = base->table->program;
    for (unsigned i = 0; i < base->contest_count; i++) {
        struct contest *contest = base->contests[i];
        for (unsigned j = 1; j < contest->contender_count; j++)
            program->operations->unload(program->device, contest->contenders[j].variant);
        free(contest);
    }
}

/* ---- Making a contest ---- */

static void enter(struct contest *contest, struct variant *variant)
{
    struct contender *contender = &contest->contenders[contest->contender_count++];
    contender->variant = variant;
    contender->stopwatch.base = contest->base;
    contender->stopwatch.contest = contest;
    contender->stopwatch.best = INFINITY;
}

struct entrant {
    const struct kernel_variants *table;
    struct variant *variant;
    bool is_compiled;
    sem_t *done;
};

static void compile_entrant(void *argument)
{
    struct entrant *entrant = argument;
    const struct kernel_variants *table = entrant->table;
    struct bytes log = {0};
    bool is_still_used = table->program->references > 1;
    entrant->is_compiled = is_still_used && variant_compile(table, entrant->variant, &log) == DEVICE_OK;
    if (is_still_used && !entrant->is_compiled)
        log_print(LOG_INFO, "kernel %s: a variant is left out: %s", table->kernel->name, bytes_text(&log));
    bytes_free(&log);
    sem_post(entrant->done);
}

/* They are compiled side by side, unless the kernels need the host's cores. */
static void compile_entrants(const struct device *device, struct entrant *entrants, size_t count)
{
    sem_t done;
    sem_init(&done, 0, 0);
    for (size_t i = 0; i < count; i++) {
        entrants[i].done = &done;
        if (device->capabilities.uses_host_memory ||
            !thread_start("weft-variant", COMPILE_STACK_SIZE, compile_entrant, &entrants[i]))
            compile_entrant(&entrants[i]);
    }
    while (count)
        count -= !sem_wait(&done);
    sem_destroy(&done);
}

static size_t propose(const struct contest *contest, struct specialization proposals[MAX_RIVALS])
{
    const struct kernel_variants *table = contest->base->table;
    const struct device_program *program = table->program;
    proposals[0] = contest->steady;
    if (!program->operations->propose)
        return 1;
    return program->operations->propose(program->device, table->kernel, &contest->base->variant,
                                        &contest->header, proposals);
}

static void compile_rivals(struct contest *contest)
{
    struct variant *base = &contest->base->variant;
    const struct kernel_variants *table = contest->base->table;
    const struct device_program *program = table->program;
    struct specialization proposals[MAX_RIVALS] = {0};
    size_t count = propose(contest, proposals), entrant_count = 0;

    struct entrant entrants[MAX_RIVALS];
    for (size_t i = 0; i < count; i++) {
        contest->rivals[i].specialization = proposals[i];
        contest->rivals[i].is_rival = true;
        if (!variant_same_specialization(&proposals[i], &base->specialization))
            entrants[entrant_count++] = (struct entrant){table, .variant = &contest->rivals[i]};
    }
    compile_entrants(program->device, entrants, entrant_count);
    enter(contest, base);
    for (size_t i = 0; i < entrant_count; i++)
        if (entrants[i].is_compiled)
            enter(contest, entrants[i].variant);
    if (contest->contender_count == 1)
        contest->winner = base;
}

static void open_contest(void *argument)
{
    struct contest *contest = argument;
    struct base_variant *base = contest->base;
    struct device_program *program = base->table->program;
    /* On Linux this is the priority of this thread and of those that it starts. */
    setpriority(PRIO_PROCESS, 0, getpriority(PRIO_PROCESS, 0) + NICENESS);
    compile_rivals(contest);

    base->contests[base->contest_count] = contest;
    base->contest_count++;
    base->watch.runs = 0;
    base->watch.nanoseconds = 0;
    compiling_process = 0;
    variants_destroy(program->device, program);
}

/* A value is steady if it has held for the last two thirds of the runs. */
static void add_steady_values(const struct base_variant *base, struct specialization *steady)
{
    const struct kernel_variants *table = base->table;
    unsigned runs = base->watch.runs;
    for (uint32_t i = 0; i < table->candidate_count; i++) {
        if (base->watch.since[i] > runs / 3 || steady->constant_count == SPECIALIZATION_MAX_CONSTANTS)
            continue;
        steady->constants[steady->constant_count] = table->candidates[i];
        steady->constants[steady->constant_count++].value = base->watch.values[i];
    }
}

/* The launch that was reported may be older than those that made the sizes steady. */
static void apply_steady_sizes(const struct specialization *steady, struct launch_header *header)
{
    for (uint32_t i = 0; i < steady->constant_count; i++)
        if (steady->constants[i].offset < sizeof *header)
            memcpy((char *)header + steady->constants[i].offset, &steady->constants[i].value,
                   sizeof(uint64_t));
}

static struct contest *create_contest(struct base_variant *base, const struct launch_header *header)
{
    struct contest *contest = base->contest_count < MAX_CONTESTS ? calloc(1, sizeof *contest) : NULL;
    if (!contest)
        return NULL;
    contest->base = base;
    contest->header = *header;
    contest->steady = base->variant.specialization;
    add_steady_values(base, &contest->steady);
    apply_steady_sizes(&contest->steady, &contest->header);
    return contest;
}

static bool start_contest(struct base_variant *base, const struct launch_header *header)
{
    struct contest *contest = create_contest(base, header);
    if (!contest)
        return false;

    base->table->program->references++;
    if (thread_start("weft-variant", COMPILE_STACK_SIZE, open_contest, contest))
        return true;
    base->table->program->references--;
    free(contest);
    return false;
}

enum device_status contests_appoint(struct base_variant *base, const struct launch_header *header,
                                    struct bytes *log)
{
    if (base->contest_count || !base->watch.runs)
        return DEVICE_OK;
    struct contest *contest = create_contest(base, header);
    if (!contest)
        return DEVICE_NO_HOST_MEMORY;

    struct specialization proposals[MAX_RIVALS] = {0};
    size_t count = propose(contest, proposals);
    struct variant *rival = &contest->rivals[0];
    rival->specialization = proposals[(settings()->rival - 1) % count];
    rival->is_rival = true;
    enum device_status status = variant_compile(base->table, rival, log);
    if (status != DEVICE_OK) {
        free(contest);
        return status;
    }
    enter(contest, &base->variant);
    enter(contest, rival);
    contest->winner = rival;
    base->contests[0] = contest;
    base->contest_count = 1;
    log_print(LOG_DEBUG, "kernel %s: rival %u of %zu is appointed", base->table->kernel->name,
              settings()->rival, count);
    return DEVICE_OK;
}

/* ---- Watching a base ---- */

static struct variant_run watch_run(struct base_variant *base, const void *block)
{
    const struct kernel_variants *table = base->table;
    struct watch *watch = &base->watch;
    unsigned runs = RELAXED_LOAD(watch->runs);
    for (uint32_t i = 0; i < table->candidate_count; i++) {
        uint64_t value = variant_read_block(block, table->candidates[i].offset, table->candidates[i].size);
        if (runs && value == RELAXED_LOAD(watch->values[i]))
            continue;
        RELAXED_STORE(watch->values[i], value);
        RELAXED_STORE(watch->since[i], runs);
    }
    RELAXED_STORE(watch->runs, runs + 1);
    if (!runs)
        RELAXED_STORE(watch->stopwatch.reports, 0);

    bool timed = runs < RUNS_ALL_TIMED || runs % SAMPLING_PERIOD == 0;
    return (struct variant_run){&base->variant, timed ? &watch->stopwatch : NULL};
}

/* How long a base must run before its rivals are compiled. One that came from the cache may have its rivals
 * there too, so it does not wait unless being wrong about that is costly. Where kernels leave the compiler
 * only its share of a core, a costly one waits as long as that would take: a shorter program would pay for
 * code that it never runs. */
static uint64_t price_of_rivals(const struct base_variant *base)
{
    uint64_t generation = base->variant.facts.nanoseconds;
    uint64_t delay = base->table->program->device->capabilities.uses_host_memory ? COMPILER_SHARE : 1;
    uint64_t least = generation > CHEAP_NANOSECONDS ? generation * delay : LEAST_NANOSECONDS;
    return MAX(base->compile_nanoseconds, least) << base->contest_count;
}

static void report_to_watch(struct base_variant *base, const struct launch_header *header,
                            uint64_t nanoseconds)
{
    struct watch *watch = &base->watch;
    bool sampled = ++watch->stopwatch.reports > RUNS_ALL_TIMED;
    uint64_t spent = watch->nanoseconds += nanoseconds * (sampled ? SAMPLING_PERIOD : 1);
    uint64_t price = price_of_rivals(base);
    if (spent < price || watch->runs < LEAST_RUNS || !settings()->tune || settings()->rival)
        return;

    watch->nanoseconds = price / 2;
    int process = getpid();
    if (atomic_exchange(&compiling_process, process) != process && !start_contest(base, header))
        compiling_process = 0;
}

/* ---- Running a contest ---- */

static bool fits(const struct contest *contest, const void *block)
{
    for (uint32_t i = contest->base->variant.specialization.constant_count;
         i < contest->steady.constant_count; i++) {
        const struct block_constant *constant = &contest->steady.constants[i];
        if (variant_read_block(block, constant->offset, constant->size) != constant->value)
            return false;
    }
    return true;
}

/* One run settles it if that was long enough for a cold start not to matter. */
static bool is_beaten(const struct contest *contest, const struct contender *contender)
{
    const struct stopwatch *own = &contender->stopwatch;
    bool runs_long = own->best * (float)range_item_count(&contest->header) > LEAST_NANOSECONDS / 5.0F;
    for (unsigned i = 0; own->reports > !runs_long && i < contest->contender_count; i++)
        if (own->best > hopeless * contest->contenders[i].stopwatch.best)
            return true;
    return false;
}

static struct variant_run take_turn(struct contest *contest)
{
    const struct variant *winner = contest->winner;
    if (winner)
        return (struct variant_run){winner, NULL};

    unsigned turn = contest->turn++;
    if (turn >= MOST_TIMED_RUNS && turn % SAMPLING_PERIOD)
        return (struct variant_run){&contest->base->variant, NULL};
    if (turn >= MOST_TIMED_RUNS)
        turn /= SAMPLING_PERIOD;
    struct contender *contender = &contest->contenders[(turn + 1) % contest->contender_count];
    for (unsigned i = 2; i <= contest->contender_count && is_beaten(contest, contender); i++)
        contender = &contest->contenders[(turn + i) % contest->contender_count];
    return (struct variant_run){contender->variant, &contender->stopwatch};
}

static void log_result(const struct contest *contest, const struct contender *rival)
{
    const struct specialization *assumed = &rival->variant->specialization;
    log_print(LOG_DEBUG,
              "kernel %s: a variant %s at %.3f of the first one's time: width %u, groups of %ux%ux%u, %u "
              "constants%s, tactics %u",
              contest->base->table->kernel->name, rival->variant == contest->winner ? "wins" : "loses",
              rival->stopwatch.best / contest->contenders[0].stopwatch.best, rival->variant->facts.width,
              assumed->local_size[0], assumed->local_size[1], assumed->local_size[2], assumed->constant_count,
              assumed->hot ? ", hot" : "", assumed->tactics);
}

static void judge(struct contest *contest)
{
    const struct contender *leader = NULL;
    float leading_time = INFINITY;
    for (unsigned i = 0; i < contest->contender_count; i++) {
        const struct contender *contender = &contest->contenders[i];
        if (contender->stopwatch.reports < REPORTS_EACH && !is_beaten(contest, contender))
            return;
        float time = contender->stopwatch.best * (i ? 1 : base_handicap);
        if (!leader || time < leading_time) {
            leader = contender;
            leading_time = time;
        }
    }
    if (!leader || atomic_exchange(&contest->winner, leader->variant))
        return;
    for (unsigned i = 1; i < contest->contender_count; i++)
        log_result(contest, &contest->contenders[i]);
}

struct variant_run variants_begin_run(const struct work_launch *launch)
{
    struct base_variant *base = CONTAINER_OF(launch->variant, struct base_variant, variant);
    unsigned count = base->contest_count;
    for (unsigned i = 0; i < count; i++)
        if (fits(base->contests[i], launch->block))
            return take_turn(base->contests[i]);
    return count < MAX_CONTESTS ? watch_run(base, launch->block) : (struct variant_run){&base->variant, NULL};
}

void variants_report(struct stopwatch *stopwatch, const struct launch_header *header, uint64_t nanoseconds)
{
    if (!stopwatch->contest) {
        report_to_watch(stopwatch->base, header, nanoseconds);
        return;
    }
    float time = (float)MAX(nanoseconds, 1) / (float)MAX(range_item_count(header), 1);
    if (time < stopwatch->best)
        stopwatch->best = time;
    stopwatch->reports++;
    if (!stopwatch->contest->winner)
        judge(stopwatch->contest);
}
