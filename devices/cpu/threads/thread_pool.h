/* The thread pool of one CPU device or sub-device. Its threads start when there is first work for them. */
#pragma once

#include "devices/cpu/machine.h"
#include "devices/cpu/threads/task.h"
#include "devices/cpu/topology.h"

/* A kernel may use this much of the stack of a worker, and of a caller thread. */
enum { WORKER_KERNEL_STACK_SIZE = 1 << 20, CALLER_KERNEL_STACK_SIZE = 16 << 10 };

struct thread_pool;

/* Creates a pool with `size` slots, whose threads are bound to `processors`. `topology` is NULL, or describes
 * exactly `size` processors and then belongs to the pool. Returns NULL if memory runs out. */
struct thread_pool *thread_pool_create(uint32_t size, const struct processor_set *processors,
                                       struct topology *topology);

/* Stops the pool, which must have no work left. It does not wait for the pool's threads, so one of them
 * may call it. */
void thread_pool_destroy(struct thread_pool *pool);

/* Runs an op whose task is filled in and has at least one iteration. The calling thread runs the op itself
 * only if the op is blocking or is certain to be brief. */
void thread_pool_submit(struct thread_pool *pool, struct device_op *op);

/* Hands the deferred op, if there is one, to the pool's threads. */
void thread_pool_flush(struct thread_pool *pool);

/* Implements `wait_and_run` of struct device_functions. The caller keeps the device alive. */
void thread_pool_wait_and_run(struct thread_pool *pool, bool (*is_done)(void *), void *argument);

/* Whether any op has started and not finished. The answer may be out of date at once. */
bool thread_pool_is_running(const struct thread_pool *pool);
