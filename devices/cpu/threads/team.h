/* A team is the set of threads that run one task together.
 *
 * The task's iterations are divided into equal partitions. A thread takes chunks from the partition that
 * corresponds to its slot, so that it meets the same data launch after launch. It then steals from the
 * partitions of its own NUMA node, and last from the others. A task whose iterations must start in order has
 * a single partition.
 *
 *             team_acquire             team_open           all chunks are taken
 *     free  --------------->  in use  ----------->  open  ---------------------->  closed
 *      ^                                       (threads may join)                    |
 *      +--------------------  team_release, by the last thread to leave  ------------+ */
#pragma once

#include "base/os.h"
#include "devices/cpu/threads/task.h"

/* The iterations [next, end) have not been taken yet. */
struct partition {
    alignas(128) _Atomic uint64_t next;
    uint64_t end;
};

/* A team starts zeroed but for `partitions`. Only its own threads may read the fields that are not atomic. */
struct team {
    alignas(128) atomic_bool is_in_use;
    atomic_uint state; /* Flags, and while the team is open the number of threads that have ever joined. */
    atomic_int seats;  /* How many more threads may join. It is briefly too low while one is turned away. */
    /* The threads that have yet to leave. Closing adds all that joined, so it is not positive before that. */
    atomic_int remaining;
    atomic_uint max_threads;
    uint32_t partition_count;
    struct device_op *op;
    uint64_t started;
    uint64_t min_chunk_size; /* In iterations. */
    _Atomic float iteration_nanoseconds;
    struct partition *partitions;
    _Atomic uint64_t head_start_end; /* Threads that join start no iteration before this time. */
    _Atomic uint64_t
        emptied[MAX_PROCESSORS / 64]; /* A bit for each partition, set soon after it is all taken. */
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

/* Where a thread is among the slots of its pool. */
struct team_position {
    uint32_t slot, slot_count;
    uint32_t node_first, node_end; /* The slots of its NUMA node. */
};

/* A thread's current chunk and its progress through the partitions. */
struct chunk {
    uint64_t first, end;
    uint32_t slot, partition;
    uint32_t node_first, node_end; /* The partitions of the thread's NUMA node. */
    float speed;          /* The thread keeps this at the speed of its processor, where the fastest have 1. */
    uint64_t nanoseconds; /* The thread sets this to the time that the iterations [first, end) took. */
};

/* Returns the empty chunk with which a thread of the team starts. */
struct chunk team_first_chunk(const struct team *team, struct team_position position);

/* Returns 0 if a thread on a slow processor should take another chunk. Otherwise `fast_count` fast threads
 * will end the task sooner without it, and the result is for how many nanoseconds it should leave them to it.
 */
uint64_t team_rest_time(const struct team *team, const struct chunk *chunk, uint32_t fast_count,
                        uint64_t now);

/* Advances `chunk` to the thread's next chunk. Returns false once all iterations are taken. */
bool team_take_chunk(struct team *team, struct chunk *chunk);

/* Returns true for the last thread to leave a finished task, which must then call team_release.
 * `all_taken` says that team_take_chunk returned false, and closes the team. */
bool team_leave(struct team *team, bool all_taken);
void team_release(struct team *team);
