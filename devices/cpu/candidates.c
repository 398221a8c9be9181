/* Proposes the CPU's candidates. Where one of the compiler's estimates can be wrong, a candidate makes the
 * other choice. */
#include "devices/cpu/candidates.h"

#include "compiler/targets/cpu/cpu.h"
#include "devices/common/proposals.h"
#include "devices/common/range.h"
#include "devices/cpu/local_size.h"

#include <string.h>

enum { MIN_STREAMED_ITEMS = 1 << 18 };

/* Many threads may have several last-level caches between them. A few threads of a large processor, as in a
 * virtual machine, share its cache with other programs. */
enum { LEAST_CACHE_PER_THREAD = 4 << 20, MOST_CACHE_PER_THREAD = 8 << 20 };

/* Appends a copy of the first candidate, for the caller to change. With that one, there are four tuning
 * flags, two widths and two shapes. A range of one dimension has no shapes, but a fifth flag. Code of width
 * 1 has TUNING_SCALAR_LOOPS in place of the flags for stores and prefetching. */
static struct specialization *add_copy(struct proposals *proposals)
{
    return proposals_add(proposals, &proposals->items[0]);
}

static void propose_shapes(struct proposals *proposals, const struct device *device,
                           const struct launch_header *header)
{
    for (enum group_shape shape = 0; shape < GROUP_SHAPE_COUNT; shape++) {
        uint32_t size[3];
        if (cpu_shape_groups(device, header, shape, size) &&
            memcmp(size, header->enqueued_local_size, sizeof size) != 0)
            memcpy(add_copy(proposals)->local_size, size, sizeof size);
    }
}

/* Whether the specialization fixes the global size in every dimension. */
static bool knows_global_size(const struct specialization *stable, uint32_t dimensions)
{
    uint32_t known = 0;
    for (uint32_t i = 0; i < stable->constant_count; i++)
        if (stable->constants[i].offset - offsetof(struct launch_header, global_size) <
            dimensions * sizeof(uint64_t))
            known++;
    return known == dimensions;
}

size_t cpu_propose_candidates(struct device *device, const struct kernel_description *kernel,
                              const struct variant *base, const struct launch_header *header,
                              struct specialization candidates[MAX_CANDIDATES])
{
    struct proposals proposals = {candidates, 1};
    const struct cpu_facts *facts = cpu_facts(&base->facts);
    candidates[0].hot = true;
    if (facts->tuning_flags & TUNING_STREAM && range_item_count(header) >= MIN_STREAMED_ITEMS)
        add_copy(&proposals)->tuning_flags ^= TUNING_STREAM;
    if (facts->tuning_flags & TUNING_OTHER_PAGE_PREFETCHING && range_item_count(header) >= MIN_STREAMED_ITEMS)
        add_copy(&proposals)->tuning_flags ^= TUNING_OTHER_PAGE_PREFETCHING;
    if (facts->tuning_flags & TUNING_OTHER_PACKING)
        add_copy(&proposals)->tuning_flags ^= TUNING_OTHER_PACKING;
    if (facts->tuning_flags & TUNING_OTHER_PREFETCHING)
        add_copy(&proposals)->tuning_flags ^= TUNING_OTHER_PREFETCHING;
    if (facts->tuning_flags & TUNING_OTHER_RUNS && header->dimensions == 1)
        add_copy(&proposals)->tuning_flags ^= TUNING_OTHER_RUNS;
    if (facts->tuning_flags & TUNING_SCALAR_LOOPS)
        add_copy(&proposals)->tuning_flags ^= TUNING_SCALAR_LOOPS;
    for (uint32_t widths = candidates[0].width ? 0 : facts->other_widths; widths; widths &= widths - 1)
        add_copy(&proposals)->width = widths & -widths;
    if (!kernel->observes_groups && header->dimensions > 1 && candidates[0].local_size[0] &&
        knows_global_size(candidates, header->dimensions))
        propose_shapes(&proposals, device, header);
    return proposals.count;
}

bool cpu_should_bypass_cache(const struct device *device, const struct launch_op *launch, bool scatters_lines)
{
    uint64_t threads = device->capabilities.compute_units;
    uint64_t cached = MIN(MAX(device->capabilities.cache_size, threads * LEAST_CACHE_PER_THREAD),
                          threads * MOST_CACHE_PER_THREAD);
    return launch->buffer_bytes >= (scatters_lines ? 1 : 2) * cached &&
           range_item_count(launch->block) >= MIN_STREAMED_ITEMS;
}
