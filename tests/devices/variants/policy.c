/* What the tuner decides, and what its trials cost, for launches whose times are made up. Candidates are
 * compiled the moment that they are wanted, and nothing is saved. */
#include "devices/variants/tuning_round.h"
#include "support/support.h"

enum { ITEMS = 1000, MILLISECOND = 1000000, ARMS = 3, MOST_QUEUED = 1000 };

/* The arms whose compilation a test holds back. */
static unsigned held_arms;

void background_compile(struct tuning_round *round)
{
    round->loaded |= atomic_fetch_and(&round->wanted, held_arms) & ~held_arms;
}

void background_restore(struct tuning_round *round)
{
    (void)round;
    fail();
}

void saved_rounds_load(struct base_variant *base)
{
    (void)base;
}

void saved_rounds_store(struct tuning_round *round)
{
    (void)round;
}

enum device_status variant_compile(const struct kernel_variants *table, struct variant *variant,
                                   struct bytes *log)
{
    (void)table, (void)variant, (void)log;
    return DEVICE_NO_RESOURCES;
}

bool variant_same_specialization(const struct specialization *a, const struct specialization *b)
{
    return a->width == b->width && a->constant_count == b->constant_count;
}

/* A variant's width is the number of its arm. */
static size_t propose(struct device *device, const struct kernel_description *kernel,
                      const struct variant *base, const struct launch_header *header,
                      struct specialization candidates[MAX_CANDIDATES])
{
    (void)device, (void)kernel, (void)base, (void)header;
    for (uint32_t arm = 1; arm < ARMS; arm++) {
        candidates[arm - 1] = candidates[0];
        candidates[arm - 1].width = arm;
    }
    return ARMS - 1;
}

struct block {
    struct launch_header header;
    uint64_t buffer;
};

/* What a launch takes on each arm, in milliseconds. */
struct workload {
    uint64_t buffer;
    double times[ARMS];
};

struct simulation {
    struct base_variant base;
    struct kernel_variants table;
    struct device device;
    double noise;          /* times vary by up to this share */
    unsigned queue_length; /* launches that are assigned before the first is reported */
    unsigned seed;
    double total, untuned_total;
    unsigned counts[ARMS];
};

static void free_rounds(void *base)
{
    for (unsigned i = 0; i < ((struct base_variant *)base)->round_count; i++)
        free(((struct base_variant *)base)->rounds[i]);
}

static struct simulation *simulate(struct fixture *fixture, unsigned seed)
{
    static const struct variant_functions functions = {.propose = propose, .timing_nanoseconds = 4000};
    static const struct argument_description argument = {ARGUMENT_GLOBAL,
                                                         .offset = offsetof(struct block, buffer)};
    static const struct kernel_description kernel = {"k", .arguments = &argument, .argument_count = 1};
    struct simulation *simulation = host_memory(fixture, sizeof *simulation);
    struct device_program *program = host_memory(fixture, sizeof *program);

    program->device = &simulation->device;
    program->functions = &functions;
    simulation->table.program = program;
    simulation->table.kernel = &kernel;
    simulation->base.table = &simulation->table;
    simulation->noise = 0.1;
    simulation->queue_length = 1;
    simulation->seed = seed;
    autotune_start(&simulation->base, NULL);
    fixture_own(fixture, &simulation->base, free_rounds);
    return simulation;
}

static double time_launch(struct simulation *simulation, const struct workload *workload, uint32_t arm)
{
    double factor = 1 + simulation->noise * (2.0 * rand_r(&simulation->seed) / RAND_MAX - 1);
    simulation->counts[arm]++;
    simulation->total += workload->times[arm] * factor;
    simulation->untuned_total += workload->times[BASE_ARM] * factor;
    return workload->times[arm] * factor * MILLISECOND;
}

/* The workloads take turns. Returns the incumbent at the end. */
static uint32_t run(struct simulation *simulation, unsigned launches, const struct workload *workloads,
                    size_t count)
{
    struct block block = {.header.global_size = {ITEMS, 1, 1}};
    struct launch_op launch = {.block = &block.header, .variant = &simulation->base.variant};
    static struct variant_run queued[MOST_QUEUED];
    unsigned lag = simulation->queue_length - 1;

    for (unsigned i = 0; i < launches + lag; i++) {
        if (i < launches)
            queued[i % MOST_QUEUED] = variants_begin_run(&launch);
        if (i < lag)
            continue;
        const struct variant_run *ended = &queued[(i - lag) % MOST_QUEUED];
        const struct workload *workload = &workloads[(i - lag) % count];
        double nanoseconds = time_launch(simulation, workload, ended->variant->specialization.width);
        block.buffer = workload->buffer;
        if (ended->meter)
            variants_report(ended, &block.header, (uint64_t)nanoseconds);
    }
    return variants_incumbent(&launch)->specialization.width;
}

#define RUN(simulation, launches, ...) run(simulation, launches, LIST_OF(struct workload, __VA_ARGS__))

static void the_fastest_candidate_wins(void **state)
{
    for (unsigned seed = 0; seed < 20; seed++) {
        assert_int_equal(RUN(simulate(*state, seed), 500, {1, {1, 0.8, 0.6}}), 2);
        assert_int_equal(RUN(simulate(*state, seed), 500, {1, {1, 0.9, 1.2}}), 1);
        assert_int_equal(RUN(simulate(*state, seed), 500, {1, {1, 1.1, 1.2}}), BASE_ARM);
    }
}

static void a_much_faster_candidate_wins_soon(void **state)
{
    unsigned launches = 0;
    for (unsigned seed = 0; seed < 20; seed++) {
        struct simulation *simulation = simulate(*state, seed);
        held_arms = ~0U;
        RUN(simulation, 200 + seed, {1, {1, 1, 0.6}});
        held_arms = 0;
        while (RUN(simulation, 1, {1, {1, 1, 0.6}}) != 2)
            launches++;
    }
    assert_in_range(launches / 20, 6, 14);
}

/* The trial of candidate 1 takes hundreds of launches, because it is right at the winning ratio. */
static void a_late_candidate_does_not_wait_for_a_close_trial(void **state)
{
    for (unsigned seed = 0; seed < 20; seed++) {
        struct simulation *simulation = simulate(*state, seed);
        held_arms = 1U << 2;
        RUN(simulation, 200, {1, {1, 0.98, 0.6}});
        held_arms = 0;
        assert_int_equal(RUN(simulation, 40, {1, {1, 0.98, 0.6}}), 2);
    }
}

static void trials_of_slow_candidates_cost_little(void **state)
{
    static const unsigned queue_lengths[] = {1, 10, MOST_QUEUED};
    for (size_t i = 0; i < COUNT_OF(queue_lengths); i++)
        for (unsigned launches = 10; launches <= 10000; launches *= 10) {
            struct simulation *simulation = simulate(*state, launches);
            simulation->queue_length = queue_lengths[i];
            assert_int_equal(RUN(simulation, launches, {1, {1, 2, 3}}), BASE_ARM);
            assert_true(simulation->total < 1.03 * simulation->untuned_total);
        }
}

/* Candidate 1 is faster on the light launches only. With one buffer, nothing tells the two kinds apart, so
 * candidate 2 may lose its first trial by chance. */
static void light_launches_do_not_decide_for_heavy_ones(void **state)
{
    for (unsigned seed = 0; seed < 20; seed++)
        for (uint64_t other_buffer = 1; other_buffer <= 2; other_buffer++) {
            struct simulation *simulation = simulate(*state, seed);
            RUN(simulation, seed, {1, {1, 8, 0.7}});
            assert_int_equal(RUN(simulation, 50000, {1, {1, 8, 0.7}}, {other_buffer, {0.05, 0.01, 0.06}}), 2);
            assert_true(simulation->total < 0.85 * simulation->untuned_total);
        }
}

static void one_slow_sample_does_not_rule_a_candidate_out(void **state)
{
    struct simulation *simulation = simulate(*state, 0);
    while (simulation->counts[1] < 2)
        RUN(simulation, 1, {1, {1, 3, 1}});
    assert_int_equal(RUN(simulation, 900, {1, {1, 0.5, 1}}), 1);
}

static void a_winner_that_turns_slow_is_replaced(void **state)
{
    struct simulation *simulation = simulate(*state, 0);
    assert_int_equal(RUN(simulation, 500, {1, {1, 0.5, 2}}), 1);
    assert_int_equal(RUN(simulation, 500, {1, {1, 8, 2}}), BASE_ARM);
}

static void short_launches_are_rarely_timed(void **state)
{
    struct simulation *simulation = simulate(*state, 0);
    struct block block = {.header.global_size = {ITEMS, 1, 1}};
    struct launch_op launch = {.block = &block.header, .variant = &simulation->base.variant};
    unsigned timed = 0;

    RUN(simulation, 100, {1, {0.004, 0.004, 0.004}});
    for (int i = 0; i < 10000; i++)
        timed += variants_begin_run(&launch).meter != NULL;
    assert_in_range(timed, 10, 100);
}

static void a_value_that_settles_late_is_still_assumed(void **state)
{
    struct simulation *simulation = simulate(*state, 0);
    struct block block = {.header.global_size = {ITEMS, 1, 1}};
    struct launch_op launch = {.block = &block.header, .variant = &simulation->base.variant};

    simulation->table.watched =
        (struct watched_fields){1, {{offsetof(struct block, buffer), sizeof block.buffer, 0}}};
    for (unsigned i = 0; i < 5000; i++) {
        block.buffer = MIN(i, 200);
        struct variant_run run = variants_begin_run(&launch);
        if (run.meter)
            variants_report(&run, &block.header,
                            run.variant->specialization.constant_count ? MILLISECOND / 2 : MILLISECOND);
    }
    assert_int_equal(simulation->base.round_count, 2);
    assert_int_equal(variants_incumbent(&launch)->specialization.constants[0].value, 200);
}

int main(int argc, char **argv)
{
    return RUN_TESTS(
        argc, argv, ON_HOST(the_fastest_candidate_wins), ON_HOST(a_much_faster_candidate_wins_soon),
        ON_HOST(a_late_candidate_does_not_wait_for_a_close_trial),
        ON_HOST(trials_of_slow_candidates_cost_little), ON_HOST(light_launches_do_not_decide_for_heavy_ones),
        ON_HOST(one_slow_sample_does_not_rule_a_candidate_out), ON_HOST(a_winner_that_turns_slow_is_replaced),
        ON_HOST(a_value_that_settles_late_is_still_assumed), ON_HOST(short_launches_are_rarely_timed));
}
