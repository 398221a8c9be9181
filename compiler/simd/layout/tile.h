/* Chooses the tile: which work-items of a group share a vector of a given width. */
#pragma once

#include "compiler/simd/analysis/shape.h"

/* Stores the best tile of that width in simd->layout, and its analyses in `chosen`. Returns false if the
 * code is not in normal form. */
bool tile_choose(struct simd *simd, unsigned width, struct analyses *chosen);

/* Tells the device, through `facts`, which shape of group would make the most accesses consecutive. */
void tile_advise_groups(struct simd *simd, unsigned width, struct cpu_facts *facts);

/* Halves `width`, though not below `native`, until groups fill its vectors nearly as well as those of the
 * current layout. */
unsigned tile_width_without_waste(const struct simd *simd, unsigned width, unsigned native);

/* Estimates the speed-up of the current layout over width 1. The estimate is too low if there are strided
 * accesses that simd_merge_accesses will merge. */
float tile_speed_up(const struct simd *simd, const struct analyses *analyses);
