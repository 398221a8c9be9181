/* Finds areas. An area is a part of a function with a single entry that contains no border. The caller
 * defines the borders: they are the blocks at which the lanes of a sub-group must reconverge. */
#pragma once

#include "compiler/ir/cfg.h"

typedef bool instruction_test(LLVMValueRef instruction);

/* Gives each instruction that passes the test a block of its own, and the entry block a single successor. */
void area_isolate(struct arena *arena, LLVMValueRef function, instruction_test *test);

/* Tells for each block, by its index, whether one of its instructions passes the test. */
bool *area_find_borders(struct arena *arena, const struct cfg *cfg, instruction_test *test);

/* Returns the area that starts at `entry`. It tells for each block, by its index, whether all paths to it
 * come through `entry` and have passed no border since. */
bool *area_from(struct arena *arena, const struct cfg *cfg, const bool *borders,
                const struct cfg_block *entry);

/* Returns the entry of the largest area that contains `block`, which must not be a border. */
const struct cfg_block *area_widest_entry(struct arena *arena, const struct cfg *cfg, const bool *borders,
                                          const struct cfg_block *block);
