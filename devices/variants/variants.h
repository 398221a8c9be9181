/* The compiled variants of a module's kernels on one device.
 *
 * A launch is prepared with a base variant, compiled on the spot for the launch's shape: local size, offset,
 * exclusive arguments, image formats, samplers and local arguments. Once a base variant has run long enough
 * to repay more compiling, candidates are made for it on another thread; they also assume the integers and
 * sizes that have stayed the same. Launches that fit them take turns among them and the base, and the fastest
 * is kept. Finding a variant that exists takes no lock. */
#pragma once

#include "devices/device.h"

enum { MAX_CANDIDATES = 8 };

/* Lives as long as its program. */
struct variant {
    struct specialization specialization;
    struct code_facts facts;
    bool is_candidate; /* nobody waits for its code */
    void *code;        /* the back end's */
};

struct variant_functions {
    /* Sets variant->code. Runs on any thread. A candidate that fails to load is left out. */
    enum device_status (*load)(struct device *, const struct kernel_description *, struct variant *,
                               const struct kernel_code *, struct bytes *log);
    void (*unload)(struct device *, struct variant *);

    /* May be NULL. candidates[0] is the base's specialization with the steady values added. Changes it or
     * adds others, such as other widths, and returns how many there are. `header` is that of a typical
     * launch, with the steady sizes. */
    size_t (*propose)(struct device *, const struct kernel_description *, const struct variant *base,
                      const struct launch_header *header, struct specialization candidates[MAX_CANDIDATES]);
};

/* These two serve as create_program and destroy_program. */
enum device_status variants_create(struct device *device, const struct variant_functions *functions,
                                   struct module *module, struct device_program **program);
void variants_destroy(struct device *device, struct device_program *program);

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
    bool lanes_are_vectors;     /* small_buffers and size_multiple are worth a variant */
};

/* Sets launch->variant to a base variant. Past the cap on variants it assumes less than was wished. */
enum device_status variants_prepare(struct launch_op *launch, struct variant_request request,
                                    struct bytes *log);

/* One run of a prepared launch. */
struct variant_run {
    const struct variant *variant; /* the base or a candidate */
    struct timing *timing;         /* if not NULL, the run is to be timed and reported */
};

/* Called for each run, as late as possible. It neither blocks nor allocates. */
struct variant_run variants_begin_run(const struct launch_op *launch);

/* May start a thread. A timed run that is never reported does no harm. */
void variants_report(struct timing *timing, const struct launch_header *header, uint64_t nanoseconds);
