/* Implements os.h for Linux. */
#include "base/os.h"

#include <dlfcn.h>
#include <linux/futex.h>
#include <sched.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

void os_futex_wait(atomic_uint *word, unsigned value, long nanoseconds)
{
    struct timespec limit = {0, nanoseconds};
    syscall(SYS_futex, word, FUTEX_WAIT_PRIVATE, value, nanoseconds ? &limit : NULL, NULL, 0);
}

void os_futex_wake(atomic_uint *word, unsigned count)
{
    syscall(SYS_futex, word, FUTEX_WAKE_PRIVATE, count, NULL, NULL, 0);
}

/* The kernel's mask is an array of 64-bit words with a bit for each processor, as a processor_set is. */
bool os_get_process_affinity(struct processor_set *set)
{
    return !sched_getaffinity(getpid(), sizeof *set, (cpu_set_t *)set);
}

bool os_get_thread_affinity(struct processor_set *set)
{
    return !sched_getaffinity(0, sizeof *set, (cpu_set_t *)set);
}

void os_set_thread_affinity(const struct processor_set *set)
{
    sched_setaffinity(0, sizeof *set, (const cpu_set_t *)set);
}

uint32_t os_current_processor(void)
{
    return (uint32_t)sched_getcpu();
}

/* On Linux, PRIO_PROCESS with 0 names the calling thread and not its process. */
void os_lower_thread_priority(int niceness)
{
    setpriority(PRIO_PROCESS, 0, getpriority(PRIO_PROCESS, 0) + niceness);
}

void os_set_timer_slack(uint64_t nanoseconds)
{
    prctl(PR_SET_TIMERSLACK, nanoseconds);
}

uint32_t os_thread_id(void)
{
    return syscall(SYS_gettid);
}

bool os_is_main_thread(void)
{
    return syscall(SYS_gettid) == getpid();
}

void *os_map(size_t size)
{
    void *start = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    return start == MAP_FAILED ? NULL : start;
}

void os_unmap(void *start, size_t size)
{
    munmap(start, size);
}

/* Without MAP_NORESERVE, Linux keeps pages that have been writable in mappings apart from the others. */
void *os_reserve_code(size_t size)
{
    void *start = mmap(NULL, size, PROT_READ | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    return start == MAP_FAILED ? NULL : start;
}

void os_discard_pages(void *start, size_t size)
{
    madvise(start, size, MADV_DONTNEED);
}

void os_prefer_huge_pages(void *start, size_t size)
{
    madvise(start, size, MADV_HUGEPAGE);
}

void os_lock_file(int file)
{
    flock(file, LOCK_EX);
}

void os_unlock_file(int file)
{
    flock(file, LOCK_UN);
}

void *os_library_open(const char *name, enum library_mode mode)
{
    static const int flags[] = {
        [LIBRARY_BIND_LAZILY] = RTLD_LAZY,
        [LIBRARY_BIND_NOW] = RTLD_NOW,
        [LIBRARY_ONLY_IF_LOADED] = RTLD_LAZY | RTLD_NOLOAD,
    };
    return dlopen(name, flags[mode] | RTLD_LOCAL);
}

void *os_library_symbol(void *library, const char *name)
{
    return dlsym(library, name);
}

const char *os_library_path(const void *address)
{
    Dl_info library;
    return dladdr(address, &library) ? library.dli_fname : "";
}

const char *os_library_error(void)
{
    return dlerror();
}

bool os_program_path(char *path)
{
    return realpath("/proc/self/exe", path);
}
