/* Areas: parts of a function with one entry, in which no lane has to wait for the others of its sub-group. */
#pragma once

#include "compiler/ir/cfg.h"

typedef bool instruction_test(LLVMValueRef instruction);

/* Gives each instruction that passes the test a block of its own, and leaves the first block one successor.
 */
void area_isolate(struct arena *arena, LLVMValueRef function, instruction_test *test);

/* Tells for each block, by its index, whether one of its instructions passes the test. */
bool *area_find_borders(struct arena *arena, const struct cfg *cfg, instruction_test *test);

/* Tells for each block, by its index, whether all paths to it come from `entry` and pass no border since. */
bool *area_from(struct arena *arena, const struct cfg *cfg, const bool *borders,
                const struct cfg_block *entry);

/* The entry of the largest area that contains `block`, which is no border. */
const struct cfg_block *area_widest_entry(struct arena *arena, const struct cfg *cfg, const bool *borders,
                                          const struct cfg_block *block);
