/* How the processors that the process may use are arranged: in NUMA nodes, in cores that run several of them
 * (SMT), and in cores of different speeds. */
#pragma once

#include "base/os.h"

struct processor {
    uint32_t number;               /* The operating system's number for it. */
    uint32_t node, core;           /* A core is named by the lowest number among its processors. */
    uint32_t node_first, node_end; /* The indices of the processors of its node. */
    /* Its speed while all processors are busy, relative to the fastest. It is 1 if it is close to that. */
    float speed;
    /* How many processors are a better choice for a task that leaves others idle: those on a faster kind of
     * core and, unless it is its core's first, the first of every core. */
    uint32_t better_count;
};

struct topology {
    uint32_t count, fast_count;         /* The fast processors have a speed of 1. */
    uint16_t positions[MAX_PROCESSORS]; /* For each number, the processor's index plus 1, or else 0. */
    struct processor processors[];      /* Those of a node are together, and so are those of a core. */
};

enum { NO_PROCESSOR = MAX_PROCESSORS };

/* Describes the `allowed` processors, starting with the node of processor `home` unless that is NO_PROCESSOR.
 * Outside tests, `root` is /sys. Where files are missing, the processors count as equal cores of one node.
 * The caller frees the result, which is NULL if memory runs out. */
struct topology *topology_read(const char *root, const struct processor_set *allowed, uint32_t home);

/* Returns the set of the processors with the indices [first, end). */
struct processor_set topology_select(const struct topology *topology, uint32_t first, uint32_t end);

/* Returns the processor with this number, or NULL if it is not among the allowed ones. */
static inline const struct processor *topology_find(const struct topology *topology, uint32_t number)
{
    uint32_t position = number < MAX_PROCESSORS ? topology->positions[number] : 0;
    return position ? &topology->processors[position - 1] : NULL;
}
