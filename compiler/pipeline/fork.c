/* Makes a fork wait for LLVM's locks, but not for the compilations that take them.
 *
 * A child has none of its parent's other threads, so a lock that one of them held would stay locked. All that
 * compilations share is behind locks, and the rest of an unfinished compilation is only unused memory in the
 * child. LLVM and the C++ runtime are linked statically, so the linker sends their locking calls here, with
 * those of Weft itself. A guarded thread holds `fork_lock` for reading as long as it holds any other lock,
 * and a fork takes it for writing. */
#include "compiler/pipeline/fork.h"

#include <pthread.h>
#include <stdatomic.h>

// NOLINTBEGIN(bugprone-reserved-identifier)
int __real_pthread_mutex_lock(pthread_mutex_t *mutex);
int __real_pthread_mutex_trylock(pthread_mutex_t *mutex);
int __real_pthread_mutex_unlock(pthread_mutex_t *mutex);
int __real_pthread_rwlock_rdlock(pthread_rwlock_t *lock);
int __real_pthread_rwlock_wrlock(pthread_rwlock_t *lock);
int __real_pthread_rwlock_unlock(pthread_rwlock_t *lock);
int __real_pthread_once(pthread_once_t *once, void (*function)(void));
int __real___cxa_guard_acquire(void *guard);
void __real___cxa_guard_release(void *guard);
void __real___cxa_guard_abort(void *guard);

static pthread_rwlock_t fork_lock = PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP;

/* The guard is found through a pthread key, because the first use of a thread-local variable in a loaded
 * library may allocate. */
static pthread_key_t guard_key;
static bool has_key;
static atomic_uint guard_count;

static void before_fork(void)
{
    __real_pthread_rwlock_wrlock(&fork_lock);
}

static void after_fork_in_parent(void)
{
    __real_pthread_rwlock_unlock(&fork_lock);
}

static void after_fork_in_child(void)
{
    fork_lock = (pthread_rwlock_t)PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP;
    guard_count = 0;
}

static void set_up(void)
{
    has_key = !pthread_key_create(&guard_key, NULL);
    pthread_atfork(before_fork, after_fork_in_parent, after_fork_in_child);
}

bool fork_guard_begin(struct fork_guard *guard)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    __real_pthread_once(&once, set_up);
    guard->lock_count = 0;
    if (!has_key || pthread_setspecific(guard_key, guard))
        return false;
    guard_count++;
    return true;
}

/* A compile thread that was abandoned may still hold locks, so its hold on fork_lock is released here. */
void fork_guard_end(struct fork_guard *guard)
{
    pthread_setspecific(guard_key, NULL);
    guard_count--;
    if (guard->lock_count)
        __real_pthread_rwlock_unlock(&fork_lock);
}

static struct fork_guard *current_guard(void)
{
    return guard_count ? pthread_getspecific(guard_key) : NULL;
}

static void before_locking(void)
{
    struct fork_guard *guard = current_guard();
    if (guard && !guard->lock_count++)
        __real_pthread_rwlock_rdlock(&fork_lock);
}

static int after_unlocking(int result)
{
    struct fork_guard *guard = current_guard();
    if (guard && !--guard->lock_count)
        __real_pthread_rwlock_unlock(&fork_lock);
    return result;
}

static int after_locking(int error)
{
    return error ? after_unlocking(error) : 0;
}

static __attribute__((noinline)) int lock_during_compilation(pthread_mutex_t *mutex)
{
    before_locking();
    return after_locking(__real_pthread_mutex_lock(mutex));
}

static __attribute__((noinline)) int unlock_during_compilation(pthread_mutex_t *mutex)
{
    return after_unlocking(__real_pthread_mutex_unlock(mutex));
}

/* An enqueue takes dozens of locks, so these two are only a test and a jump while nothing is compiled. */
int __wrap_pthread_mutex_lock(pthread_mutex_t *mutex)
{
    return guard_count ? lock_during_compilation(mutex) : __real_pthread_mutex_lock(mutex);
}

int __wrap_pthread_mutex_unlock(pthread_mutex_t *mutex)
{
    return guard_count ? unlock_during_compilation(mutex) : __real_pthread_mutex_unlock(mutex);
}

int __wrap_pthread_mutex_trylock(pthread_mutex_t *mutex)
{
    before_locking();
    return after_locking(__real_pthread_mutex_trylock(mutex));
}

int __wrap_pthread_rwlock_rdlock(pthread_rwlock_t *lock)
{
    before_locking();
    return after_locking(__real_pthread_rwlock_rdlock(lock));
}

int __wrap_pthread_rwlock_wrlock(pthread_rwlock_t *lock)
{
    before_locking();
    return after_locking(__real_pthread_rwlock_wrlock(lock));
}

int __wrap_pthread_rwlock_unlock(pthread_rwlock_t *lock)
{
    return after_unlocking(__real_pthread_rwlock_unlock(lock));
}

int __wrap_pthread_once(pthread_once_t *once, void (*function)(void))
{
    before_locking();
    return after_unlocking(__real_pthread_once(once, function));
}

/* C++ locks a function's static object while it is constructed. The result is 0 if it exists already. */
int __wrap___cxa_guard_acquire(void *guard)
{
    before_locking();
    int must_construct = __real___cxa_guard_acquire(guard);
    return must_construct ? must_construct : after_unlocking(0);
}

void __wrap___cxa_guard_release(void *guard)
{
    __real___cxa_guard_release(guard);
    after_unlocking(0);
}

void __wrap___cxa_guard_abort(void *guard)
{
    __real___cxa_guard_abort(guard);
    after_unlocking(0);
}
// NOLINTEND(bugprone-reserved-identifier)
