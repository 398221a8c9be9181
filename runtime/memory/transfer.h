/* Builds the operations that move bytes, for buffers, images and pointers alike. The caller has validated the
 * ranges. */
#pragma once

#include "runtime/command/operation.h"

cl_int transfer_copy(cl_command_queue queue, struct memory_ref to, struct memory_ref from,
                     struct extent extent, struct operation **operation);

/* The pattern's size is a power of two up to 128 that divides extent.bytes. */
cl_int transfer_fill(cl_command_queue queue, struct memory_ref to, struct extent extent, const void *pattern,
                     size_t pattern_size, struct operation **operation);

cl_int transfer_migrate(cl_command_queue queue, const cl_mem *objects, cl_uint count,
                        cl_mem_migration_flags flags, struct operation **operation);

/* Adds to `chain`, which may be empty, a migration of SVM or unified shared memory to the host or to the
 * queue's device. A size of 0 means the whole allocation. Memory that never moves adds nothing. */
cl_int transfer_migrate_pointer(cl_command_queue queue, const void *pointer, size_t size, bool to_host,
                                struct operation **chain);
