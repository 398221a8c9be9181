/* The tables of a program's variants, which the files of this folder share. Back ends do not include this. */
#pragma once

#include "base/mutex.h"
#include "devices/variants/run_meter.h"
#include "devices/variants/value_profile.h"
#include "devices/variants/variants.h"

enum { MAX_BASES = 64, MAX_TUNING_ROUNDS = 6 };

/* A variant for one shape of launch, and all that the tuner knows about such launches. */
struct base_variant {
    struct variant variant;
    struct kernel_variants *table;
    atomic_bool is_compiled;
    atomic_uint requests; /* launches that would have used it while it was not compiled */

    /* These cover the launches that fit no tuning round, and a sample of those that do. */
    struct value_profile profile;
    struct run_meter meter;
    uint32_t profile_count; /* how often the profile has been taken; guarded by the meter's flag */

    atomic_uint round_count;
    struct tuning_round *rounds[MAX_TUNING_ROUNDS];
};

/* The base variants of one kernel. An entry of `bases`, or of a base's `rounds`, is complete before the count
 * covers it and is never removed, so both are read without a lock. */
struct kernel_variants {
    struct device_program *program;
    const struct kernel_description *kernel;
    struct mutex lock; /* held to add or compile a base */
    atomic_uint base_count;
    struct base_variant *bases[MAX_BASES];
    struct watched_fields watched;

    /* These belong to preload.c. `preloaded` may be NULL, and is set before `awaits_first_launch`. */
    atomic_bool has_tried_preloading, awaits_first_launch;
    const struct base_variant *preloaded;
};

struct device_program {
    struct device *device;
    const struct variant_functions *functions;
    struct module *module;
    atomic_uint references;  /* the runtime's, and one for each background thread */
    atomic_bool is_released; /* the runtime has dropped its reference, so further compiling is useless */
    uint32_t table_count;

    /* One for each kernel and block, then the initializer's. Each is made on first use. */
    _Atomic(struct kernel_variants *) tables[];
};

/* Drops a reference, and frees the program with the last. */
void variants_unref(struct device_program *program);

/* Returns NULL if memory runs out. */
struct kernel_variants *variants_table(struct device_program *program,
                                       const struct kernel_description *kernel);

/* Loads a base, and its latest winner, before any launch needs them. Returns NULL if that fails. */
const struct base_variant *variants_load_base(struct kernel_variants *table,
                                              const struct specialization *shape);

/* Called with the base of every launch. */
void preload_note_launch(const struct base_variant *base);

bool variant_same_specialization(const struct specialization *a, const struct specialization *b);

/* Fills in the facts and the code of a variant from its specialization. */
enum device_status variant_compile(const struct kernel_variants *table, struct variant *variant,
                                   struct bytes *log);

/* Prepares the tuning of a base that has just been compiled, and takes up what earlier processes found.
 * `block` is that of its first launch, or NULL. The caller holds the table's lock. */
void autotune_start(struct base_variant *base, const struct launch_header *block);
/* Loads the winner of the round that an earlier process changed last. */
void autotune_restore_latest(struct base_variant *base);
void autotune_free(struct base_variant *base);

/* For WEFT_CANDIDATE: once the base has run, compiles that candidate and makes it the incumbent. The caller
 * holds the table's lock. */
enum device_status autotune_force_candidate(struct base_variant *base, const struct launch_header *header,
                                            struct bytes *log);
