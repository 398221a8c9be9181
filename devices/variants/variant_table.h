/* What the two halves of devices/variants/variants.h share: variants.c keeps the base variants, tuning
 * rounds.c their candidates. Back ends do not include this. */
#pragma once

#include "base/mutex.h"
#include "devices/variants/variants.h"

#include <stdatomic.h>

enum { MAX_BASES = 64, MAX_TUNING_ROUNDS = 4 };

struct timing {
    struct base_variant *base;
    struct tuning_round *tuning_round; /* NULL while the base is only being watched */
    atomic_uint reports;
    _Atomic float best; /* nanoseconds per work-item */
};

/* What launches of a base variant have shown since its last tuning round. Threads race on it freely: a
 * candidate is only ever used for a launch that was compared with it. */
struct watch {
    atomic_uint runs;
    _Atomic uint64_t values[SPECIALIZATION_MAX_CONSTANTS]; /* each candidate's latest */
    atomic_uint since[SPECIALIZATION_MAX_CONSTANTS];       /* the run that first had that value */
    _Atomic uint64_t nanoseconds;
    struct timing timing;
};

struct base_variant {
    struct variant variant;
    struct kernel_variants *table;
    atomic_bool is_compiled;
    atomic_uint requests; /* while it is not compiled */
    uint64_t compile_nanoseconds;
    struct watch watch;
    atomic_uint tuning_round_count;
    struct tuning_round *tuning_rounds[MAX_TUNING_ROUNDS];
};

/* An entry of `bases` or `tuning_rounds` is complete before the count covers it, and never changes
 * afterwards. */
struct kernel_variants {
    struct device_program *program;
    const struct kernel_description *kernel;
    struct mutex lock; /* held to add or compile a base */
    atomic_uint base_count;
    struct base_variant *bases[MAX_BASES];
    uint32_t watched_field_count; /* the places in the block that may hold steady values */
    struct block_constant watched_fields[SPECIALIZATION_MAX_CONSTANTS];
};

struct device_program {
    struct device *device;
    const struct variant_functions *functions;
    struct module *module;
    atomic_uint references; /* the runtime's, and one for each tuning round being compiled */
    uint32_t table_count;
    /* By kernel and block, then the initializer's; made on first use. */
    _Atomic(struct kernel_variants *) tables[];
};

uint64_t variant_read_block(const void *block, uint32_t offset, uint32_t size);
bool variant_same_specialization(const struct specialization *a, const struct specialization *b);

/* Fills in the facts and the code from the specialization. */
enum device_status variant_compile(const struct kernel_variants *table, struct variant *variant,
                                   struct bytes *log);

void autotune_list_watched_fields(struct kernel_variants *table);
/* For WEFT_CANDIDATE: once the base has run, compiles that candidate and makes it the winner. The caller
 * holds the table's lock. */
enum device_status tuning_rounds_appoint(struct base_variant *base, const struct launch_header *header,
                                         struct bytes *log);
void autotune_free(struct base_variant *base);
