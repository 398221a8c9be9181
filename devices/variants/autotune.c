/* Candidates of a base variant: watches which values stay the same, compiles variants that assume them, and
 * times those against the base on the application's own launches. */
#include "base/log.h"
#include "base/os.h"
#include "base/settings.h"
#include "base/thread.h"
#include "devices/common/range.h"
#include "devices/variants/variant_table.h"

#include <math.h>
#include <semaphore.h>
#include <stdlib.h>
#include <string.h>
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
    MOST_TIMED_RUNS = 256, /* of a tuning round whose reports lag behind */
    COMPILE_STACK_SIZE = 1 << 20,
};

/* Candidates assume more than the base, so only a clear loss counts against them. */
static const float base_handicap = 1.02F;

/* A contender that takes this many times as long as another gets no more turns. */
static const float hopeless = 1.5F;

struct contender {
    struct variant *variant;
    struct timing timing;
};

struct tuning_round {
    struct base_variant *base;
    struct launch_header header;
    struct specialization steady; /* the base's, then the steady values */
    _Atomic(const struct variant *) winner;
    atomic_uint turn;
    unsigned contender_count;
    struct contender contenders[1 + MAX_CANDIDATES]; /* the base is first */
    struct variant candidates[MAX_CANDIDATES];
};

/* One tuning round is compiled at a time. This holds a process id, so that a forked child finds it free. */
static atomic_int compiling_process;

#define RELAXED_LOAD(object) atomic_load_explicit(&(object), memory_order_relaxed)
#define RELAXED_STORE(object, value) atomic_store_explicit(&(object), value, memory_order_relaxed)

static void watch_field(struct kernel_variants *table, size_t offset, size_t size)
{
    if (table->watched_field_count < SPECIALIZATION_MAX_CONSTANTS)
        table->watched_fields[table->watched_field_count++] = (struct block_constant){offset, size, 0};
}

void autotune_list_watched_fields(struct kernel_variants *table)
{
    const struct kernel_description *kernel = table->kernel;
    for (size_t at = 0; at < 3 * sizeof(uint64_t); at += sizeof(uint64_t)) {
        watch_field(table, offsetof(struct launch_header, global_size) + at, sizeof(uint64_t));
        if (kernel->observes_groups)
            watch_field(table, offsetof(struct launch_header, group_count) + at, sizeof(uint64_t));
    }
    for (uint32_t i = 0; i < kernel->argument_count; i++) {
        const struct argument_description *argument = &kernel->arguments[i];
        if (argument->is_integer)
            watch_field(table, argument->offset, argument->size);
        if (argument->kind != ARGUMENT_IMAGE)
            continue;
        watch_field(table, argument->offset + offsetof(struct image_descriptor, width), sizeof(uint32_t));
        watch_field(table, argument->offset + offsetof(struct image_descriptor, height), sizeof(uint32_t));
        watch_field(table, argument->offset + offsetof(struct image_descriptor, row_pitch), sizeof(uint32_t));
    }
}

void autotune_free(struct base_variant *base)
{
    const struct device_program *program = base->table->program;
    for (unsigned i = 0; i < base->tuning_round_count; i++) {
        struct tuning_round *tuning_round = base->tuning_rounds[i];
        for (unsigned j = 1; j < tuning_round->contender_count; j++)
            program->functions->unload(program->device, tuning_round->contenders[j].variant);
        free(tuning_round);
    }
}

/* ---- Making a tuning round ---- */

static void enter(struct tuning_round *tuning_round, struct variant *variant)
{
    struct contender *contender = &tuning_round->contenders[tuning_round->contender_count++];
    contender->variant = variant;
    contender->timing.base = tuning_round->base;
    contender->timing.tuning_round = tuning_round;
    contender->timing.best = INFINITY;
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
        if (device->capabilities.runs_on_host_cores ||
            !thread_start("weft-variant", COMPILE_STACK_SIZE, compile_entrant, &entrants[i]))
            compile_entrant(&entrants[i]);
    }
    while (count)
        count -= !sem_wait(&done);
    sem_destroy(&done);
}

static size_t propose(const struct tuning_round *tuning_round,
                      struct specialization proposals[MAX_CANDIDATES])
{
    const struct kernel_variants *table = tuning_round->base->table;
    const struct device_program *program = table->program;
    proposals[0] = tuning_round->steady;
    if (!program->functions->propose)
        return 1;
    return program->functions->propose(program->device, table->kernel, &tuning_round->base->variant,
                                       &tuning_round->header, proposals);
}

static void compile_candidates(struct tuning_round *tuning_round)
{
    struct variant *base = &tuning_round->base->variant;
    const struct kernel_variants *table = tuning_round->base->table;
    const struct device_program *program = table->program;
    struct specialization proposals[MAX_CANDIDATES] = {0};
    size_t count = propose(tuning_round, proposals), entrant_count = 0;

    struct entrant entrants[MAX_CANDIDATES];
    for (size_t i = 0; i < count; i++) {
        tuning_round->candidates[i].specialization = proposals[i];
        tuning_round->candidates[i].is_candidate = true;
        if (!variant_same_specialization(&proposals[i], &base->specialization))
            entrants[entrant_count++] = (struct entrant){table, .variant = &tuning_round->candidates[i]};
    }
    compile_entrants(program->device, entrants, entrant_count);
    enter(tuning_round, base);
    for (size_t i = 0; i < entrant_count; i++)
        if (entrants[i].is_compiled)
            enter(tuning_round, entrants[i].variant);
    if (tuning_round->contender_count == 1)
        tuning_round->winner = base;
}

static void open_tuning_round(void *argument)
{
    struct tuning_round *tuning_round = argument;
    struct base_variant *base = tuning_round->base;
    struct device_program *program = base->table->program;
    os_lower_thread_priority(NICENESS);
    compile_candidates(tuning_round);

    base->tuning_rounds[base->tuning_round_count] = tuning_round;
    base->tuning_round_count++;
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
    for (uint32_t i = 0; i < table->watched_field_count; i++) {
        if (base->watch.since[i] > runs / 3 || steady->constant_count == SPECIALIZATION_MAX_CONSTANTS)
            continue;
        steady->constants[steady->constant_count] = table->watched_fields[i];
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

static struct tuning_round *create_tuning_round(struct base_variant *base, const struct launch_header *header)
{
    struct tuning_round *tuning_round =
        base->tuning_round_count < MAX_TUNING_ROUNDS ? calloc(1, sizeof *tuning_round) : NULL;
    if (!tuning_round)
        return NULL;
    tuning_round->base = base;
    tuning_round->header = *header;
    tuning_round->steady = base->variant.specialization;
    add_steady_values(base, &tuning_round->steady);
    apply_steady_sizes(&tuning_round->steady, &tuning_round->header);
    return tuning_round;
}

static bool start_tuning_round(struct base_variant *base, const struct launch_header *header)
{
    struct tuning_round *tuning_round = create_tuning_round(base, header);
    if (!tuning_round)
        return false;

    base->table->program->references++;
    if (thread_start("weft-variant", COMPILE_STACK_SIZE, open_tuning_round, tuning_round))
        return true;
    base->table->program->references--;
    free(tuning_round);
    return false;
}

enum device_status tuning_rounds_appoint(struct base_variant *base, const struct launch_header *header,
                                         struct bytes *log)
{
    if (base->tuning_round_count || !base->watch.runs)
        return DEVICE_OK;
    struct tuning_round *tuning_round = create_tuning_round(base, header);
    if (!tuning_round)
        return DEVICE_NO_HOST_MEMORY;

    struct specialization proposals[MAX_CANDIDATES] = {0};
    size_t count = propose(tuning_round, proposals);
    struct variant *candidate = &tuning_round->candidates[0];
    candidate->specialization = proposals[(settings()->candidate - 1) % count];
    candidate->is_candidate = true;
    enum device_status status = variant_compile(base->table, candidate, log);
    if (status != DEVICE_OK) {
        free(tuning_round);
        return status;
    }
    enter(tuning_round, &base->variant);
    enter(tuning_round, candidate);
    tuning_round->winner = candidate;
    base->tuning_rounds[0] = tuning_round;
    base->tuning_round_count = 1;
    log_print(LOG_DEBUG, "kernel %s: rival %u of %zu is appointed", base->table->kernel->name,
              settings()->candidate, count);
    return DEVICE_OK;
}

/* ---- Watching a base ---- */

static struct variant_run watch_run(struct base_variant *base, const void *block)
{
    const struct kernel_variants *table = base->table;
    struct watch *watch = &base->watch;
    unsigned runs = RELAXED_LOAD(watch->runs);
    for (uint32_t i = 0; i < table->watched_field_count; i++) {
        uint64_t value =
            variant_read_block(block, table->watched_fields[i].offset, table->watched_fields[i].size);
        if (runs && value == RELAXED_LOAD(watch->values[i]))
            continue;
        RELAXED_STORE(watch->values[i], value);
        RELAXED_STORE(watch->since[i], runs);
    }
    RELAXED_STORE(watch->runs, runs + 1);
    if (!runs)
        RELAXED_STORE(watch->timing.reports, 0);

    bool timed = runs < RUNS_ALL_TIMED || runs % SAMPLING_PERIOD == 0;
    return (struct variant_run){&base->variant, timed ? &watch->timing : NULL};
}

/* How long a base must run before its candidates are compiled. One that came from the cache may have its
 * candidates there too, so it does not wait unless being wrong about that is costly. Where kernels leave the
 * compiler only its share of a core, a costly one waits as long as that would take: a shorter program would
 * pay for code that it never runs. */
static uint64_t price_of_candidates(const struct base_variant *base)
{
    uint64_t generation = base->variant.facts.nanoseconds;
    uint64_t delay = base->table->program->device->capabilities.runs_on_host_cores ? COMPILER_SHARE : 1;
    uint64_t least = generation > CHEAP_NANOSECONDS ? generation * delay : LEAST_NANOSECONDS;
    return MAX(base->compile_nanoseconds, least) << base->tuning_round_count;
}

static void report_to_watch(struct base_variant *base, const struct launch_header *header,
                            uint64_t nanoseconds)
{
    struct watch *watch = &base->watch;
    bool sampled = ++watch->timing.reports > RUNS_ALL_TIMED;
    uint64_t spent = watch->nanoseconds += nanoseconds * (sampled ? SAMPLING_PERIOD : 1);
    uint64_t price = price_of_candidates(base);
    if (spent < price || watch->runs < LEAST_RUNS || !settings()->tune || settings()->candidate)
        return;

    watch->nanoseconds = price / 2;
    int process = getpid();
    if (atomic_exchange(&compiling_process, process) != process && !start_tuning_round(base, header))
        compiling_process = 0;
}

/* ---- Running a tuning round ---- */

static bool fits(const struct tuning_round *tuning_round, const void *block)
{
    for (uint32_t i = tuning_round->base->variant.specialization.constant_count;
         i < tuning_round->steady.constant_count; i++) {
        const struct block_constant *constant = &tuning_round->steady.constants[i];
        if (variant_read_block(block, constant->offset, constant->size) != constant->value)
            return false;
    }
    return true;
}

/* One run settles it if that was long enough for a cold start not to matter. */
static bool is_beaten(const struct tuning_round *tuning_round, const struct contender *contender)
{
    const struct timing *own = &contender->timing;
    bool runs_long = own->best * (float)range_item_count(&tuning_round->header) > LEAST_NANOSECONDS / 5.0F;
    for (unsigned i = 0; own->reports > !runs_long && i < tuning_round->contender_count; i++)
        if (own->best > hopeless * tuning_round->contenders[i].timing.best)
            return true;
    return false;
}

static struct variant_run take_turn(struct tuning_round *tuning_round)
{
    const struct variant *winner = tuning_round->winner;
    if (winner)
        return (struct variant_run){winner, NULL};

    unsigned turn = tuning_round->turn++;
    if (turn >= MOST_TIMED_RUNS && turn % SAMPLING_PERIOD)
        return (struct variant_run){&tuning_round->base->variant, NULL};
    if (turn >= MOST_TIMED_RUNS)
        turn /= SAMPLING_PERIOD;
    struct contender *contender = &tuning_round->contenders[(turn + 1) % tuning_round->contender_count];
    for (unsigned i = 2; i <= tuning_round->contender_count && is_beaten(tuning_round, contender); i++)
        contender = &tuning_round->contenders[(turn + i) % tuning_round->contender_count];
    return (struct variant_run){contender->variant, &contender->timing};
}

static void log_result(const struct tuning_round *tuning_round, const struct contender *candidate)
{
    const struct specialization *assumed = &candidate->variant->specialization;
    log_print(LOG_DEBUG,
              "kernel %s: a variant %s at %.3f of the first one's time: width %u, groups of %ux%ux%u, %u "
              "constants%s, tactics %u",
              tuning_round->base->table->kernel->name,
              candidate->variant == tuning_round->winner ? "wins" : "loses",
              candidate->timing.best / tuning_round->contenders[0].timing.best,
              candidate->variant->facts.width, assumed->local_size[0], assumed->local_size[1],
              assumed->local_size[2], assumed->constant_count, assumed->hot ? ", hot" : "",
              assumed->tuning_flags);
}

static void judge(struct tuning_round *tuning_round)
{
    const struct contender *leader = NULL;
    float leading_time = INFINITY;
    for (unsigned i = 0; i < tuning_round->contender_count; i++) {
        const struct contender *contender = &tuning_round->contenders[i];
        if (contender->timing.reports < REPORTS_EACH && !is_beaten(tuning_round, contender))
            return;
        float time = contender->timing.best * (i ? 1 : base_handicap);
        if (!leader || time < leading_time) {
            leader = contender;
            leading_time = time;
        }
    }
    if (!leader || atomic_exchange(&tuning_round->winner, leader->variant))
        return;
    for (unsigned i = 1; i < tuning_round->contender_count; i++)
        log_result(tuning_round, &tuning_round->contenders[i]);
}

struct variant_run variants_begin_run(const struct launch_op *launch)
{
    struct base_variant *base = CONTAINER_OF(launch->variant, struct base_variant, variant);
    unsigned count = base->tuning_round_count;
    for (unsigned i = 0; i < count; i++)
        if (fits(base->tuning_rounds[i], launch->block))
            return take_turn(base->tuning_rounds[i]);
    return count < MAX_TUNING_ROUNDS ? watch_run(base, launch->block)
                                     : (struct variant_run){&base->variant, NULL};
}

void variants_report(struct timing *timing, const struct launch_header *header, uint64_t nanoseconds)
{
    if (!timing->tuning_round) {
        report_to_watch(timing->base, header, nanoseconds);
        return;
    }
    float time = (float)MAX(nanoseconds, 1) / (float)MAX(range_item_count(header), 1);
    if (time < timing->best)
        timing->best = time;
    timing->reports++;
    if (!timing->tuning_round->winner)
        judge(timing->tuning_round);
}
