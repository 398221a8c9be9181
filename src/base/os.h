/* The system calls that POSIX lacks or that differ between systems. os_linux.c implements them. */
#pragma once

#include "base/common.h"

#include <stdatomic.h>

/* ---- Futexes ---- */

/* Sleeps while `*word` equals `value`, for at most `nanoseconds` (less than a second), or without a limit if
 * that is 0. It may return early. */
void os_futex_wait(atomic_uint *word, unsigned value, long nanoseconds);

/* Wakes at most `count` of the threads that sleep on `word`. */
void os_futex_wake(atomic_uint *word, unsigned count);

/* ---- Processors and threads ---- */

enum { MAX_PROCESSORS = 4096 };

struct processor_set {
    uint64_t bits[MAX_PROCESSORS / 64];
};

static inline bool processor_set_has(const struct processor_set *set, uint32_t processor)
{
    return set->bits[processor / 64] >> processor % 64 & 1;
}

static inline void processor_set_add(struct processor_set *set, uint32_t processor)
{
    set->bits[processor / 64] |= (uint64_t)1 << processor % 64;
}

static inline void processor_set_remove(struct processor_set *set, uint32_t processor)
{
    set->bits[processor / 64] &= ~((uint64_t)1 << processor % 64);
}

static inline uint32_t processor_set_count(const struct processor_set *set)
{
    uint32_t count = 0;
    for (size_t i = 0; i < COUNT_OF(set->bits); i++)
        count += __builtin_popcountll(set->bits[i]);
    return count;
}

/* The processors that the main thread, or the calling thread, may run on. Both return false on failure. */
bool os_get_process_affinity(struct processor_set *set);
bool os_get_thread_affinity(struct processor_set *set);

/* Keeps the calling thread to these processors, if the system allows it. */
void os_set_thread_affinity(const struct processor_set *set);

/* The number of the processor that the calling thread is running on, or UINT32_MAX. It makes no system call.
 */
uint32_t os_current_processor(void);

/* Adds to the nice value of the calling thread. The threads that it starts afterwards inherit the value. */
void os_lower_thread_priority(int niceness);

/* Sets how late the calling thread's timed sleeps may end. */
void os_set_timer_slack(uint64_t nanoseconds);

/* The number by which debuggers and profilers know the calling thread. */
uint32_t os_thread_id(void);
bool os_is_main_thread(void);

/* ---- Memory ---- */

/* Maps private, zeroed pages, or returns NULL. os_unmap may be given any range of whole pages in them. */
void *os_map(size_t size);
void os_unmap(void *start, size_t size);

/* Maps zeroed pages that are executable and read-only, or returns NULL. Neighbours among them remain one
 * mapping after they have been writable for a while. */
void *os_reserve_code(size_t size);

/* Frees the memory of whole pages, which stay mapped. */
void os_discard_pages(void *start, size_t size);

/* Asks for huge pages in a mapped range. The system may ignore it. */
void os_prefer_huge_pages(void *start, size_t size);

/* ---- Files and libraries ---- */

/* Takes or releases an advisory lock on a whole file, which excludes every other open of that file. */
void os_lock_file(int file);
void os_unlock_file(int file);

enum library_mode {
    LIBRARY_BIND_LAZILY,
    LIBRARY_BIND_NOW,
    LIBRARY_ONLY_IF_LOADED,
};

/* Opens a shared library for good, without adding its symbols to the global scope. These two return NULL on
 * failure, and os_library_error then gives the reason. */
void *os_library_open(const char *name, enum library_mode mode);
void *os_library_symbol(void *library, const char *name);
const char *os_library_path(const void *address); /* The file that holds the address, or "". */
const char *os_library_error(void);

/* Writes the absolute path of the running program to `path`, which has PATH_MAX bytes. On failure it returns
 * false and sets errno. */
bool os_program_path(char *path);
