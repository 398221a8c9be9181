/* The threads of one CPU device or sub-device. They start when there is first something to share. */
#pragma once

#include "devices/cpu/machine.h"
#include "devices/cpu/threads/task.h"

/* A kernel may use this much of the stack of a worker, and of an application's thread. */
enum { WORKER_KERNEL_STACK_SIZE = 1 << 20, GUEST_STACK_SIZE = 16 << 10 };

struct pool;

/* Returns NULL if memory runs out. */
struct pool *pool_create(uint32_t size, const struct processor_set *processors);

/* The pool has no work left, but the caller may be one of its threads. */
void pool_destroy(struct pool *pool);

/* The work's task is filled in and has at least one unit. The caller runs a kernel only if the work is
 * awaited. */
void pool_submit(struct pool *pool, struct device_op *op);

/* Hands deferred work to the pool's threads. */
void pool_flush(struct pool *pool);

/* As `wait_and_run` in struct device_functions. The caller keeps the device alive. */
void pool_help(struct pool *pool, bool (*is_done)(void *), void *argument);
