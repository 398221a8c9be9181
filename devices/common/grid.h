/* What all GPUs have in common in a launch: it runs as one or more grids of blocks of threads.
 *
 * A kernel that observes its groups has a block for each group, and a grid for each sub-range. Any other is
 * cut into groups of one work-item, so that a sub-range is a region of work-items. Blocks of any shape cover
 * that region, and each thread runs a box of work-items. The size of that box is called `thread_items`. A
 * group whose threads run several work-items has a block that is smaller by those factors. */
#pragma once

#include "devices/variants/variants.h"

/* The neighbours in dimension 0 that a block should have, so that their accesses are merged. */
enum { GRID_ROW_THREADS = 32 };

static inline uint32_t grid_thread_count(const uint32_t block[3])
{
    return block[0] * block[1] * block[2];
}

/* Implements `choose_local_size` of struct device_functions. */
enum device_status grid_choose_local_size(struct device *device, const struct launch_op *launch,
                                          struct bytes *log);

/* Makes whatever a launch needs besides its variant. With launch->may_defer, it sets launch->variant to NULL
 * instead of compiling. */
typedef enum device_status complete_launch_function(struct device *device, struct launch_op *launch,
                                                    struct bytes *log);

/* Does the work of `prepare_launch` for a GPU whose grids have at most `max_grid` blocks, and whose
 * `end_deferral` is process_end_deferral. `complete` may be NULL. */
enum device_status grid_prepare_launch(struct device *device, struct launch_op *launch,
                                       const uint64_t max_grid[3], complete_launch_function *complete,
                                       struct bytes *log);

/* Whether the device has the local and private memory that the code declares. If not, the log says so. */
bool grid_code_fits(const struct device *device, const struct kernel_description *kernel,
                    const struct code_facts *facts, struct bytes *log);

/* Returns the size that a launch's local arguments get in blocks of `threads`. */
uint64_t grid_local_arguments_size(const struct device *device, const struct launch_op *launch,
                                   const struct variant *variant, uint32_t threads);

/* Picks the variant for one run. `has_loop` describes the launch's base variant. */
struct variant_run grid_begin_run(const struct launch_op *launch, bool has_loop);

/* Whether the launch is sure to end within some microseconds. */
bool grid_is_brief(const struct launch_op *launch, bool has_loop);

/* What a variant asks of its blocks. */
struct block_demands {
    const uint16_t *tuned_shape; /* The three sizes that the tuner has chosen, or zeros. */
    const uint32_t *thread_items;
    uint32_t max_threads, best_threads;
};

/* Chooses the block for a kernel that cannot observe its groups. */
void grid_shape_block(const struct device *device, const struct launch_header *header,
                      struct block_demands demands, uint32_t block[3]);

/* An iterator over the grids of a launch. */
struct grid_walk {
    uint64_t grid[3]; /* The blocks of the current grid. */
    uint32_t block[3];

    struct launch_header *header;
    const uint32_t *thread_items;
    bool is_by_items;
    struct launch_header items; /* The range in groups of one work-item, if is_by_items. */
    uint64_t span[3], max_groups[3], next, count;
};

/* These start a walk for a kernel that observes its groups, and for one that does not. */
void grid_walk_groups(struct grid_walk *walk, struct launch_header *header, const uint64_t max_grid[3],
                      const uint32_t thread_items[3]);
void grid_walk_items(struct grid_walk *walk, struct launch_header *header, const uint64_t max_grid[3],
                     const uint32_t block[3], const uint32_t thread_items[3]);

/* Selects the next grid, in the walk and in the launch's header. Returns false after the last. */
bool grid_walk_next(struct grid_walk *walk);
