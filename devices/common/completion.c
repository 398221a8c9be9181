/* The completion thread, and the pauses between polls. */
#include "devices/common/completion.h"

#include "base/os.h"
#include "base/thread.h"
#include "devices/common/process.h"

#include <sched.h>
#include <unistd.h>

enum { STACK_SIZE = 1 << 20 };

/* Times in nanoseconds. */
enum {
    MIN_PAUSE = 15000,
    MAX_PAUSE = 1000000,
    YIELD_AFTER = 50000,
    SLEEP_AFTER = 10000000,
    /* Each poll interrupts one of the application's threads if those use all cores, so without work the
     * completion thread soon polls slowly. */
    SLOW_AFTER = 40000,
    /* It polls this long without work, since waking it is slow. */
    IDLE_TIMEOUT = 200000000,
    TIMER_SLACK = 2000,
};

/* The completion thread's pause grows by the first fraction of the time since the last flush, and that of a
 * waiting thread by the second fraction of its wait. */
enum { THREAD_PAUSE_DIVISOR = 32, WAITER_PAUSE_DIVISOR = 256 };

void completion_pause(uint64_t since)
{
    uint64_t age = clock_now() - since;
    if (age > SLEEP_AFTER)
        usleep(MIN(age / WAITER_PAUSE_DIVISOR, MAX_PAUSE) / 1000);
    else if (age > YIELD_AFTER)
        sched_yield();
}

void completion_thread_init(struct completion_thread *completion, poll_function *poll,
                            poll_function *has_work, void *context)
{
    *completion = (struct completion_thread){.poll = poll, .has_work = has_work, .context = context};
    mutex_init(&completion->lock, LOCK_COMPLETION_THREAD);
    timed_condition_init(&completion->wake);
}

/* Sleeps until the next poll is due. To avoid a lost wake-up, this thread stores `poll_rate` and then
 * looks for work; a submitter adds work and then reads `poll_rate`. */
static void sleep_between_polls(struct completion_thread *completion, uint64_t active_at)
{
    uint64_t flushed_at = completion->flushed_at, now = clock_now();
    uint64_t idle = now - MAX(active_at, flushed_at);
    uint64_t pause =
        idle > SLOW_AFTER ? MAX_PAUSE : MIN(MIN_PAUSE + (now - flushed_at) / THREAD_PAUSE_DIVISOR, MAX_PAUSE);
    mutex_lock(&completion->lock);
    completion->poll_rate = idle > IDLE_TIMEOUT     ? POLL_STOPPED
                            : pause < 4 * MIN_PAUSE ? POLL_FAST
                                                    : POLL_SLOW;
    if (completion->poll_rate == POLL_STOPPED && !completion->has_work(completion->context)) {
        mutex_wait(&completion->lock, &completion->wake);
    } else if (completion->flushed_at == flushed_at) {
        completion->poll_rate = MAX(completion->poll_rate, POLL_SLOW);
        mutex_wait_until(&completion->lock, &completion->wake, now + pause);
    }
    mutex_unlock(&completion->lock);
}

static void run_completion_thread(void *argument)
{
    struct completion_thread *completion = argument;
    os_set_timer_slack(TIMER_SLACK);
    for (uint64_t active_at = clock_now(); !process_is_closing();) {
        bool has_retired = completion->poll(completion->context);
        if (has_retired || completion->has_work(completion->context))
            active_at = clock_now();
        if (!has_retired)
            sleep_between_polls(completion, active_at);
    }
}

bool completion_thread_start(struct completion_thread *completion)
{
    mutex_lock(&completion->lock);
    if (!completion->is_started)
        completion->is_started =
            thread_start("weft-completion", STACK_SIZE, run_completion_thread, completion);
    bool is_started = completion->is_started;
    mutex_unlock(&completion->lock);
    return is_started;
}

/* Makes the thread poll at this rate or faster. */
static void wake(struct completion_thread *completion, enum poll_rate poll_rate)
{
    if (completion->poll_rate >= (int)poll_rate)
        return;
    mutex_lock(&completion->lock);
    completion->poll_rate = MAX(completion->poll_rate, (int)poll_rate);
    mutex_unlock(&completion->lock);
    pthread_cond_signal(&completion->wake);
}

void completion_note_submission(struct completion_thread *completion)
{
    wake(completion, POLL_SLOW);
}

void completion_note_flush(struct completion_thread *completion)
{
    completion->flushed_at = clock_now();
    wake(completion, POLL_FAST);
}
