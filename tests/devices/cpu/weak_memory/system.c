/* The functions of the system and of Weft's other layers that the checked code calls, on top of the model. */
#include "model.h"

#include "base/assert.h"
#include "base/log.h"
#include "base/os.h"
#include "base/thread.h"
#include "devices/cpu/memory.h"

/* Defines the function to which the linker sends the checked code's calls of `name`. */
#define WRAPPER(R, name, ...)                               \
    R wrapped_##name(__VA_ARGS__) __asm__("__wrap_" #name); \
    R wrapped_##name(__VA_ARGS__)

WRAPPER(void *, aligned_alloc, size_t alignment, size_t size)
{
    (void)alignment;
    return model_allocate(size);
}

WRAPPER(void, free, void *block)
{
    memory_free(block);
}

WRAPPER(int, pthread_mutex_lock, void *mutex)
{
    memory_lock(mutex);
    return 0;
}

WRAPPER(int, pthread_mutex_unlock, void *mutex)
{
    memory_unlock(mutex);
    return 0;
}

WRAPPER(int, sched_yield, void)
{
    scheduler_read_clock(); /* Time passes, so that a thread which polls cannot hold up a timed sleep. */
    scheduler_yield();
    return 0;
}

bool thread_start(const char *name, size_t stack_size, void (*run)(void *), void *argument)
{
    (void)name, (void)stack_size;
    memory_order_start(scheduler_start_thread(run, argument));
    return true;
}

uint64_t clock_now(void)
{
    return scheduler_read_clock();
}

void os_futex_wait(atomic_uint *word, unsigned value, long nanoseconds)
{
    if (memory_newest_word((void *)word) == value)
        scheduler_sleep((void *)word, nanoseconds);
}

void os_futex_wake(atomic_uint *word, unsigned count)
{
    scheduler_step();
    scheduler_wake((void *)word, count);
}

void os_set_thread_affinity(const struct processor_set *set)
{
    (void)set;
}

uint32_t os_current_processor(void)
{
    return model_thread;
}

/* No scenario reserves scratch memory, so none can be unmapped. */
void os_unmap(void *start, size_t size)
{
    model_fail("%zu bytes at %p are unmapped", size, start);
}

void cpu_memory_unmap(void *memory, uint64_t size)
{
    os_unmap(memory, size);
}

bool assertions_are_on = true;

void assertion_failed(const char *condition, const char *file, int line)
{
    model_fail("%s:%d: '%s' does not hold", file, line, condition);
}

void log_write(const char *format, ...)
{
    model_fail("%s", format);
}
