/* The actions that move bytes, for buffers, images and pointers alike. Ranges have been checked. */
#pragma once

#include "runtime/action.h"

cl_int transfer_copy(cl_command_queue queue, struct place to, struct place from, struct extent extent,
                     struct action **action);

/* The pattern's size is a power of two up to 128 that divides extent.bytes. */
cl_int transfer_fill(cl_command_queue queue, struct place to, struct extent extent, const void *pattern,
                     size_t pattern_size, struct action **action);

cl_int transfer_migrate(cl_command_queue queue, const cl_mem *objects, cl_uint count,
                        cl_mem_migration_flags flags, struct action **action);
