/* The compiled variants of a module's kernels on one device, and the tuner that chooses among them.
 *
 * A launch is prepared with a base variant, which is compiled for the launch's shape: its local
 * size, offset, exclusive arguments, image formats, samplers and local arguments. For a base that runs for
 * long, the tuner compiles candidates in the background. They also assume the integers and sizes that have
 * stayed the same, and are timed on the application's own launches. Finding a variant that exists takes no
 * lock. docs/autotuning.md describes the policy. */
#pragma once

#include "devices/device.h"

enum { MAX_CANDIDATES = 10 };

/* One compilation of a kernel. It lives as long as its program. */
struct variant {
    struct specialization specialization;
    struct code_facts facts;
    /* For a candidate, the base that it varies; otherwise NULL. No launch waits for a candidate's code. */
    const struct variant *base;
    void *code;                               /* belongs to the back end */
    char saved_name[SAVED_VARIANT_NAME_SIZE]; /* empty, unless WEFT_EXPLAIN has had the variant saved */
};

/* What the variants need from a back end. */
struct variant_functions {
    /* Sets variant->code, on any thread. Loading a candidate must not hold up other threads' launches, and a
     * candidate that fails to load is left out. */
    enum device_status (*load)(struct device *, const struct kernel_description *, struct variant *,
                               const struct kernel_code *, struct bytes *log);
    void (*unload)(struct device *, struct variant *);

    /* Proposes the candidates, the most promising first, and returns their number. On entry, candidates[0] is
     * the base's specialization with the stable values added, and `header` is that of a typical launch. The
     * same input must give the same proposals, because the disk cache names a winner by its index. */
    size_t (*propose)(struct device *, const struct kernel_description *, const struct variant *base,
                      const struct launch_header *header, struct specialization candidates[MAX_CANDIDATES]);

    /* Whether kernels are using the host's cores at this moment. NULL if they never do. */
    bool (*occupies_host)(void);

    uint32_t timing_nanoseconds; /* what it costs to time one launch and report it */
    /* What that costs the host, if it runs ahead of the device. A launch hides as much of it as it takes. */
    uint32_t host_timing_nanoseconds;
    bool exit_waits_for_load; /* the process cannot exit while a candidate is being loaded */
};

/* A back end implements create_program and destroy_program with these two. */
enum device_status variants_create(struct device *device, const struct variant_functions *functions,
                                   struct module *module, struct device_program **program);
void variants_destroy(struct device *device, struct device_program *program);

/* Implements `preload_kernel` of struct device_functions. */
void variants_preload(struct device *device, struct device_program *program,
                      const struct kernel_description *kernel);

const struct module_description *variants_module(const struct device_program *program);

/* The variant that assumes nothing. */
enum device_status variants_general(struct device_program *program, const struct kernel_description *kernel,
                                    const struct variant **variant, struct bytes *log);

/* What the back end adds to the shape of a launch. */
struct variant_request {
    uint64_t sub_range_count;   /* from range_cut */
    uint32_t width;             /* as in struct specialization */
    uint16_t hot, tuning_flags; /* likewise */
    bool aligned_pointers;      /* likewise */
    bool any_local_size;        /* one variant is to serve all local sizes */
    bool has_long_rows; /* knowing the local size gains little, so only a kernel's first shapes assume it */
    bool lanes_are_vectors; /* small_buffers and size_multiple are worth a variant */
    struct target_specialization
        target; /* as in struct specialization; it applies if the local size is known */
};

/* Sets launch->variant to a base variant. Past the limit on variants, that assumes less than was requested.
 * If the launch may be deferred and its variant has no code yet, this sets NULL and compiles nothing. */
enum device_status variants_prepare(struct launch_op *launch, struct variant_request request,
                                    struct bytes *log);

/* One run of a prepared launch. */
struct variant_run {
    const struct variant *variant; /* the base or a candidate */
    struct run_meter *meter;       /* if not NULL, the run is to be timed and reported */
    uint32_t number;               /* tells the tuner which launch a report is about */
};

/* Picks the variant for one run. Call it as late as possible. It neither blocks nor allocates. */
struct variant_run variants_begin_run(const struct launch_op *launch);

/* The best variant known so far, for a launch that is recorded and cannot be timed. */
const struct variant *variants_incumbent(const struct launch_op *launch);

/* Reports the time of a run that has a meter. It may allocate and start a thread, but does not block. A run
 * that is never reported does no harm. */
void variants_report(const struct variant_run *run, const struct launch_header *block, uint64_t nanoseconds);
