/* Tests a race in the CPU's thread pool that is too rare to provoke through the API, and its separate stacks.
 * The pool's sources are linked into the program. */
#include "support/support.h"

#include "devices/cpu/memory.h"
#include "devices/cpu/threads/thread_pool.h"

#include <fcntl.h>
#include <pthread.h>
#include <unistd.h>

/* The linker sends the pool's calls of these two functions here. */
int real_unlock(pthread_mutex_t *mutex) __asm__("__real_pthread_mutex_unlock");
int unlock_and_pause(pthread_mutex_t *mutex) __asm__("__wrap_pthread_mutex_unlock");
int note_end_of_pool(pthread_mutex_t *mutex) __asm__("__wrap_pthread_mutex_destroy");

static struct thread_pool *pool;
static atomic_bool is_finished, is_freed;
static _Thread_local void (*after_next_unlock)(void);

int unlock_and_pause(pthread_mutex_t *mutex)
{
    int result = real_unlock(mutex);
    void (*interlude)(void) = after_next_unlock;
    after_next_unlock = NULL;
    if (interlude)
        interlude();
    return result;
}

int note_end_of_pool(pthread_mutex_t *mutex)
{
    (void)mutex;
    is_freed = true;
    return 0;
}

static enum device_status run_nothing(struct device_op *op, struct worker_scratch *memory, uint64_t first,
                                      uint64_t end)
{
    (void)op, (void)memory, (void)first, (void)end;
    return DEVICE_OK;
}

static void note_finish(struct device_op *op, enum device_status status, const char *message)
{
    (void)op, (void)status, (void)message;
    is_finished = true;
}

static bool has_finished(void *argument)
{
    (void)argument;
    return is_finished;
}

static void wait_for_work(void)
{
    while (!is_finished)
        thread_pool_wait_and_run(pool, has_finished, NULL);
}

/* Does what the application may do on another thread as soon as the task is queued: waits for it and releases
 * the device. */
static void finish_and_release_the_device(void)
{
    wait_for_work();
    thread_pool_destroy(pool);
    usleep(200000);
    assert_false(is_freed);
}

static void pool_outlives_a_slow_submitter(void **state)
{
    (void)state;
    static const struct task_functions functions = {.run = run_nothing};
    struct processor_set processors;
    assert_true(os_get_thread_affinity(&processors));
    pool = thread_pool_create(2, &processors, NULL);
    struct device_op op = {.finish = note_finish};
    *task_of(&op) = (struct task){.functions = &functions, .iterations = 1, .iteration_nanoseconds = 1e9F};
    thread_pool_submit(pool, &op);
    wait_for_work();

    is_finished = false;
    after_next_unlock = finish_and_release_the_device;
    thread_pool_submit(pool, &op);
    assert_true(is_finished);
    for (int i = 0; i < 60000 && !is_freed; i++)
        usleep(1000);
    assert_true(is_freed);
}

/* The system refuses to read from a file into a page that cannot be written. */
static bool is_writable(char *address)
{
    int zeros = open("/dev/zero", O_RDONLY | O_CLOEXEC);
    assert_true(zeros >= 0);
    bool is_written = read(zeros, address, 1) == 1;
    close(zeros);
    return is_written;
}

static void separate_stack_has_a_guard_below_it(void **state)
{
    static const uint64_t sizes[] = {2 << 20, 2 << 20, (5 << 20) + 8, 3 << 20};
    struct worker_scratch scratch = {0};

    (void)state;
    cpu_memory_start(1 << 30);
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        char *stack = worker_scratch_reserve_stack(&scratch, sizes[i]);
        assert_non_null(stack);
        assert_true(is_writable(stack) && is_writable(stack + sizes[i] - 1));
        assert_false(is_writable(stack - 1));
    }
    worker_scratch_free(&scratch);
}

int main(int argc, char **argv)
{
    return RUN_TESTS(argc, argv, ON_HOST(pool_outlives_a_slow_submitter),
                     ON_HOST(separate_stack_has_a_guard_below_it));
}
