/* The bytes of a pipe: a ring of packets that any number of work-items use without a lock. This file is read
 * both as C and as OpenCL C. */
#pragma once

#include "compiler/abi/abi.h"

/* A position is lap << 32 | slot. The state of a slot counts the commits to it, so in lap n it is 2n while
 * the slot is free and 2n + 1 while it holds a packet. A new pipe is all zeros but for `capacity` and
 * `packets`. */
struct pipe_header {
    uint64_t write_position; /* of the next packet to be reserved */
    uint32_t capacity;
    uint64_t packets; /* their offset from the header */
    uint64_t separation[13];
    uint64_t read_position; /* in a cache line of its own */
    uint32_t states[];
};
