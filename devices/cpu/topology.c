/* Reads the arrangement of the processors from sysfs. */
#include "devices/cpu/topology.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Linux gives the fastest kind of core this capacity. */
enum { FULL_CAPACITY = 1024 };

/* On many hybrid processors Linux lists the efficiency cores, but gives them no capacity of their own. They
 * have half the vector width and a lower clock. */
enum { EFFICIENCY_CAPACITY = 400 };

static const float shared_core_throughput = 1.25F; /* Relative to that of the core with one busy processor. */
static const float least_fast_speed = 0.85F;       /* Smaller differences than this do not count. */

/* ---- Files ---- */

/* Opens the file whose path below `root` is `before`, the number unless it is negative, and `after`. */
static FILE *open_below(const char *root, const char *before, int number, const char *after)
{
    char path[PATH_MAX];
    int length = number < 0 ? snprintf(path, sizeof path, "%s/devices/%s%s", root, before, after)
                            : snprintf(path, sizeof path, "%s/devices/%s%d%s", root, before, number, after);
    return length < PATH_MAX ? fopen(path, "re") : NULL;
}

/* Reads a list such as "0-3,8,10-11", and closes the file. The set is empty if `file` is NULL. */
static struct processor_set read_list(FILE *file)
{
    struct processor_set set = {0};
    char *line = NULL;
    size_t capacity = 0;
    if (!file)
        return set;
    for (char *at = getline(&line, &capacity, file) > 0 ? line : ""; *at >= '0' && *at <= '9';
         at += *at == ',') {
        uint64_t first = strtoul(at, &at, 10), last = *at == '-' ? strtoul(at + 1, &at, 10) : first;
        for (uint64_t number = first; number <= last && number < MAX_PROCESSORS; number++)
            processor_set_add(&set, number);
    }
    free(line);
    (void)fclose(file);
    return set;
}

static uint32_t read_capacity(const char *root, uint32_t number, const struct processor_set *efficient)
{
    char line[32] = "";
    FILE *file = open_below(root, "system/cpu/cpu", (int)number, "/cpu_capacity");
    uint64_t capacity = file && fgets(line, sizeof line, file) ? strtoul(line, NULL, 10) : 0;
    if (file)
        (void)fclose(file);
    if (capacity && capacity < FULL_CAPACITY)
        return capacity;
    return processor_set_has(efficient, number) ? EFFICIENCY_CAPACITY : FULL_CAPACITY;
}

/* ---- Nodes and cores ---- */

static void read_nodes(const char *root, struct topology *topology)
{
    struct processor_set nodes = read_list(open_below(root, "system/node/online", -1, ""));
    if (processor_set_count(&nodes) < 2)
        return;
    for (uint32_t node = 0; node < MAX_PROCESSORS; node++) {
        if (!processor_set_has(&nodes, node))
            continue;
        struct processor_set members = read_list(open_below(root, "system/node/node", (int)node, "/cpulist"));
        for (uint32_t i = 0; i < topology->count; i++)
            if (processor_set_has(&members, topology->processors[i].number))
                topology->processors[i].node = node;
    }
}

/* Sets each processor's core, and its speed to the core's capacity. The processors are in ascending order,
 * and only the files of each core's first one are read. */
static void read_cores(const char *root, struct topology *topology)
{
    struct processor_set efficient = read_list(open_below(root, "cpu_atom/cpus", -1, ""));
    struct processor *end = topology->processors + topology->count;
    for (struct processor *first = topology->processors; first < end; first++) {
        if (first->speed > 0)
            continue;
        struct processor_set siblings = read_list(
            open_below(root, "system/cpu/cpu", (int)first->number, "/topology/thread_siblings_list"));
        float capacity = (float)read_capacity(root, first->number, &efficient);
        for (struct processor *sibling = first; sibling < end; sibling++) {
            if (sibling == first || processor_set_has(&siblings, sibling->number)) {
                sibling->core = first->number;
                sibling->speed = capacity;
            }
        }
    }
}

/* ---- Order and speeds ---- */

static int compare_processors(const void *left, const void *right, void *home_node)
{
    const struct processor *first = left, *second = right;
    uint32_t home = *(const uint32_t *)home_node;
    if (first->node != second->node)
        return first->node - home < second->node - home ? -1 : 1;
    if (first->core != second->core)
        return first->core < second->core ? -1 : 1;
    return (int)first->number - (int)second->number;
}

static void sort_processors(struct topology *topology, uint32_t home)
{
    struct processor *processors = topology->processors;
    uint32_t home_node = 0;
    for (uint32_t i = 0; i < topology->count; i++)
        if (processors[i].number == home)
            home_node = processors[i].node;
    qsort_r(processors, topology->count, sizeof *processors, compare_processors, &home_node);

    for (uint32_t first = 0, end = 0; first < topology->count; first = end) {
        while (end < topology->count && processors[end].node == processors[first].node)
            end++;
        for (uint32_t i = first; i < end; i++) {
            processors[i].node_first = first;
            processors[i].node_end = end;
            topology->positions[processors[i].number] = i + 1;
        }
    }
}

/* Expects each speed to be the capacity of the core. */
static void count_better_processors(struct topology *topology)
{
    struct processor *end = topology->processors + topology->count;
    for (struct processor *each = topology->processors; each < end; each++)
        for (const struct processor *other = topology->processors; other < end; other++)
            each->better_count +=
                other->number == other->core &&
                (each->number != each->core || each->speed < least_fast_speed * other->speed);
}

/* Turns the capacities of the cores into the relative speeds of their processors. */
static void share_out_speeds(struct topology *topology)
{
    struct processor *processors = topology->processors;
    float fastest = 0;
    for (uint32_t first = 0, end = 0; first < topology->count; first = end) {
        while (end < topology->count && processors[end].core == processors[first].core)
            end++;
        for (uint32_t i = first; i < end; i++) {
            processors[i].speed *= end - first > 1 ? shared_core_throughput / (float)(end - first) : 1;
            fastest = MAX(fastest, processors[i].speed);
        }
    }
    for (uint32_t i = 0; i < topology->count; i++) {
        bool is_fast = processors[i].speed >= least_fast_speed * fastest;
        processors[i].speed = is_fast ? 1 : processors[i].speed / fastest;
        topology->fast_count += is_fast;
    }
}

struct topology *topology_read(const char *root, const struct processor_set *allowed, uint32_t home)
{
    size_t size =
        round_up(sizeof(struct topology) + processor_set_count(allowed) * sizeof(struct processor), 128);
    struct topology *topology = aligned_alloc(128, size);
    if (!topology)
        return NULL;
    memset(topology, 0, size);
    for (uint32_t number = 0; number < MAX_PROCESSORS; number++)
        if (processor_set_has(allowed, number))
            topology->processors[topology->count++].number = number;
    read_nodes(root, topology);
    read_cores(root, topology);
    sort_processors(topology, home);
    count_better_processors(topology);
    share_out_speeds(topology);
    return topology;
}

struct processor_set topology_select(const struct topology *topology, uint32_t first, uint32_t end)
{
    struct processor_set set = {0};
    for (uint32_t i = first; i < end; i++)
        processor_set_add(&set, topology->processors[i].number);
    return set;
}
