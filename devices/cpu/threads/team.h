/* A team is the set of threads that run one task together.
 *
 * The task's iterations are divided into equal partitions. A thread takes chunks from the partition with
 * its own slot's number, so that it meets the same data launch after launch, and then steals from the
 * others. A task whose iterations must start in order has a single partition.
 *
 *             team_acquire             team_open           all chunks are taken
 *     free  --------------->  in use  ----------->  open  ---------------------->  closed
 *      ^                                       (threads may join)                    |
 *      +--------------------  team_release, by the last thread to leave  ------------+ */
#pragma once

#include "devices/cpu/threads/task.h"

/* The iterations [next, end) have not been taken yet. */
struct partition {
    alignas(128) _Atomic uint64_t next;
    uint64_t end;
};

/* A team starts zeroed but for `partitions`. Only its own threads may read the fields after `max_threads`. */
struct team {
    alignas(128) atomic_uint state;
    atomic_uint max_threads;
    uint32_t partition_count;
    struct device_op *op;
    uint64_t started;
    uint64_t min_chunk_size; /* In iterations. */
    _Atomic float iteration_nanoseconds;
    struct partition *partitions;
    _Atomic uint64_t head_start_end; /* Threads that join start no iteration before this time. */
};

/* Takes the team if it is free, with the caller as its only thread. */
bool team_acquire(struct team *team);

/* Partitions the iterations from `first` on, and lets other threads join. Returns true if iteration 0 was
 * left out for its head start. The caller must then call team_begin_head_start, run it, and call
 * team_end_head_start. */
bool team_open(struct team *team, struct device_op *op, uint64_t first, uint32_t max_threads,
               uint64_t started);
void team_begin_head_start(struct team *team, uint64_t now);
void team_end_head_start(struct team *team);

/* Waits until iteration 0 has ended or has run for long enough, and returns the current time. */
uint64_t team_wait_for_head_start(const struct team *team);

/* Whether the team is open and has room for another thread. */
bool team_needs_thread(const struct team *team);
bool team_join(struct team *team, bool is_worker);

/* A thread's current chunk and its progress through the partitions. It starts zeroed but for `partition`,
 * which is the number of the thread's slot. */
struct chunk {
    uint64_t first, end;
    uint32_t partition, emptied; /* `emptied` counts the partitions that were found empty. */
    uint64_t nanoseconds;        /* The thread sets this to the time that the iterations [first, end) took. */
};

/* Advances `chunk` to the thread's next chunk. Returns false once all iterations are taken. */
bool team_take_chunk(struct team *team, struct chunk *chunk);

/* Returns true for the last thread to leave a finished task, which must then call team_release.
 * `all_taken` says that team_take_chunk returned false, and closes the team. */
bool team_leave(struct team *team, bool all_taken);
void team_release(struct team *team);
