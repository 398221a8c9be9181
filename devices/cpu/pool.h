/* The threads of one CPU device or sub-device. They start when there is first something to share. */
#pragma once

#include "devices/cpu/chore.h"
#include "devices/cpu/machine.h"

enum { WORKER_STACK_SIZE = 64 << 20, GUEST_STACK_SIZE = 16 << 10 };

struct pool;

/* Returns NULL if memory runs out. */
struct pool *pool_create(uint32_t size, const struct processor_set *processors);

/* The pool has no work left, but the caller may be one of its threads. */
void pool_destroy(struct pool *pool);

/* The work's chore is filled in and has at least one unit. */
void pool_submit(struct pool *pool, struct work *work);

/* As `help` in struct device_operations. */
void pool_help(struct pool *pool, bool (*is_done)(void *), void *argument);
