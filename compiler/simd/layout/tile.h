/* Which work-items of a group share a vector of a given width. */
#pragma once

#include "compiler/simd/analysis/shape.h"

/* Leaves the best tile of that width in simd->layout, and its analyses. */
bool tile_choose(struct simd *simd, unsigned width, struct analyses *chosen);

/* Sets the facts that say which groups would make the most accesses consecutive. */
void tile_advise_groups(struct simd *simd, unsigned width, struct code_facts *facts);

/* A wider vector that the group fills worse is no gain. */
unsigned tile_width_without_waste(const struct simd *simd, unsigned width, unsigned native);

/* Of the tile that is chosen, against width 1. It is too low for strided accesses that are yet to be merged.
 */
float tile_speed_up(const struct simd *simd, const struct analyses *analyses);
