/* The lock order, and the record of the locks that a thread holds. */
#include "base/mutex.h"

#include "support/support.h"

#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

static struct mutex blocking = MUTEX_INITIALIZER(LOCK_STORAGE_FETCH);
static struct mutex outer = MUTEX_INITIALIZER(LOCK_CONTEXT), sibling = MUTEX_INITIALIZER(LOCK_CONTEXT);
static struct mutex inner = ADAPTIVE_MUTEX_INITIALIZER(LOCK_GRAPH);

/* A child takes two locks in the given order and exits. Returns the signal that ended it, or 0. */
static int signal_from_locking(struct mutex *first, struct mutex *second)
{
    pid_t child = fork();
    if (!child) {
        (void)signal(SIGABRT, SIG_DFL);
        alarm(60);
        mutex_lock(first);
        mutex_lock(second);
        _exit(0);
    }
    int status = 0;
    assert_int_equal(waitpid(child, &status, 0), child);
    return WIFSIGNALED(status) ? WTERMSIG(status) : 0;
}

static void only_rising_ranks_are_allowed(void **state)
{
    (void)state;
    assertions_are_on = true;
    assert_int_equal(signal_from_locking(&outer, &inner), 0);
    assert_int_equal(signal_from_locking(&inner, &outer), SIGABRT);
    assert_int_equal(signal_from_locking(&outer, &sibling), SIGABRT);
    assert_int_equal(signal_from_locking(&outer, &outer), SIGABRT);
}

static void order_is_not_checked_without_assertions(void **state)
{
    (void)state;
    assertions_are_on = false;
    assert_int_equal(signal_from_locking(&outer, &sibling), 0);
}

static void record_follows_locking_and_unlocking(void **state)
{
    (void)state;
    assertions_are_on = true;
    mutex_lock(&blocking);
    assert_true(only_blocking_locks_are_held() && !no_lock_is_held());
    mutex_lock(&inner);
    assert_true(mutex_try_lock(&outer));
    assert_false(mutex_try_lock(&outer));
    assert_true(mutex_is_held(&outer) && !mutex_is_held(&sibling));
    mutex_unlock(&blocking);
    mutex_unlock(&inner);
    assert_false(only_blocking_locks_are_held());
    mutex_unlock(&outer);
    assert_true(no_lock_is_held() && !mutex_is_held(&outer));
}

static void *lock_outer(void *held_nothing)
{
    *(bool *)held_nothing = no_lock_is_held();
    mutex_lock(&outer);
    mutex_unlock(&outer);
    return NULL;
}

static void each_thread_has_its_own_record(void **state)
{
    (void)state;
    assertions_are_on = true;
    bool held_nothing = false;
    pthread_t thread;
    mutex_lock(&inner);
    assert_int_equal(pthread_create(&thread, NULL, lock_outer, &held_nothing), 0);
    pthread_join(thread, NULL);
    mutex_unlock(&inner);
    assert_true(held_nothing);
}

static void forked_child_can_release_what_the_forking_thread_held(void **state)
{
    (void)state;
    assertions_are_on = true;
    mutex_lock(&outer);
    pid_t child = fork();
    mutex_unlock(&outer);
    if (!child) {
        mutex_lock(&outer);
        _exit(mutex_is_held(&outer) ? 0 : 1);
    }
    int status = -1;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_int_equal(status, 0);
}

int main(int argc, char **argv)
{
    return RUN_TESTS(argc, argv, ON_HOST(only_rising_ranks_are_allowed),
                     ON_HOST(order_is_not_checked_without_assertions),
                     ON_HOST(record_follows_locking_and_unlocking), ON_HOST(each_thread_has_its_own_record),
                     ON_HOST(forked_child_can_release_what_the_forking_thread_held));
}
