/* Keeps a graph for each batch that recurs, and changes only the nodes whose arguments or shapes differ. */
#include "devices/cuda/stream/batch.h"

#include "base/thread.h"
#include "devices/cuda/stream/predictor.h"

#include <stdlib.h>
#include <string.h>

enum {
    MIN_GRAPH_SIZE = 3,
    /* Building a graph takes about as long as issuing its launches this many times. */
    SIGHTINGS_BEFORE_GRAPH = 3,
    /* The first graph of a process takes 0.6 ms to build, which graphs save over about so many launches. */
    LAUNCHES_BEFORE_GRAPHS = 300,
    PROBES = 8,
    /* A graph keeps its slot for this long after its last use, so that a loop of more batches than there are
     * slots does not build them again and again. */
    KEPT_NANOSECONDS = 1000000000,
};

/* A chain of kernel nodes, with the launches that they now hold. */
struct batch_graph {
    cu_graph graph;
    cu_executable_graph executable;
    unsigned count;
    cu_node nodes[MAX_BATCH_SIZE];
    struct cu_launch descriptions[MAX_BATCH_SIZE];
    char blocks[]; /* The argument blocks, one after the other. */
};

static void empty_slot(struct batch_slot *slot)
{
    struct batch_graph *graph = slot->graph;
    if (graph && graph->executable)
        cu.graph_release(graph->executable);
    if (graph && graph->graph)
        cu.graph_destroy(graph->graph);
    free(graph);
    *slot = (struct batch_slot){0};
}

/* Returns the batch's slot, or NULL if all that it could take are in use. */
static struct batch_slot *find_slot(struct batch_cache *cache, uint64_t hash)
{
    uint64_t now = clock_now();
    struct batch_slot *oldest = NULL;
    for (unsigned i = 0; i < PROBES; i++) {
        struct batch_slot *slot = &cache->slots[((hash >> 32) + i) % BATCH_SLOTS];
        if (slot->hash == hash) {
            slot->used_at = now;
            return slot;
        }
        if ((!slot->graph || now - slot->used_at > KEPT_NANOSECONDS) &&
            (!oldest || slot->used_at < oldest->used_at))
            oldest = slot;
    }
    if (oldest) {
        empty_slot(oldest);
        *oldest = (struct batch_slot){.hash = hash, .used_at = now};
    }
    return oldest;
}

static cu_result build(struct batch_slot *slot, const struct batched_launch *launches, unsigned count)
{
    size_t size = sizeof *slot->graph;
    for (unsigned i = 0; i < count; i++)
        size += launches[i].block_size;
    struct batch_graph *graph = slot->graph = calloc(1, size);
    if (!graph)
        return CU_NO_HOST_MEMORY;
    graph->count = count;
    CU_TRY(cu.graph_create(&graph->graph, 0));
    char *block = graph->blocks;
    for (unsigned i = 0; i < count; block += launches[i++].block_size) {
        const struct cu_launch *launch = &launches[i].description;
        CU_TRY(cu.graph_add_launch(&graph->nodes[i], graph->graph, i ? &graph->nodes[i - 1] : NULL, i > 0,
                                   launch));
        graph->descriptions[i] = *launch;
        memcpy(block, launch->parameters[0], launches[i].block_size);
    }
    return cu.graph_instantiate(&graph->executable, graph->graph, 0);
}

static bool has_same_shape(const struct cu_launch *a, const struct cu_launch *b)
{
    return !memcmp(a->grid, b->grid, sizeof a->grid) && !memcmp(a->block, b->block, sizeof a->block) &&
           a->dynamic_shared == b->dynamic_shared;
}

/* Fails if the graph is that of another batch with the same hash. */
static cu_result update(struct batch_graph *graph, const struct batched_launch *launches, unsigned count)
{
    if (graph->count != count)
        return CU_INVALID_VALUE;
    char *block = graph->blocks;
    for (unsigned i = 0; i < count; block += launches[i++].block_size) {
        const struct cu_launch *launch = &launches[i].description;
        if (launch->function != graph->descriptions[i].function)
            return CU_INVALID_VALUE;
        if (has_same_shape(launch, &graph->descriptions[i]) &&
            !memcmp(block, launch->parameters[0], launches[i].block_size))
            continue;
        CU_TRY(cu.graph_change_launch(graph->executable, graph->nodes[i], launch));
        graph->descriptions[i] = *launch;
        memcpy(block, launch->parameters[0], launches[i].block_size);
    }
    return CU_SUCCESS;
}

/* Returns the slot of a graph that holds the launches, or NULL. */
static struct batch_slot *prepare_graph(struct batch_cache *cache, const struct batched_launch *launches,
                                        unsigned count)
{
    uint64_t hash = 0;
    for (unsigned i = 0; i < count; i++)
        hash = hash_pointer(hash, launches[i].description.function);
    struct batch_slot *slot = find_slot(cache, hash);
    if (!slot || (!slot->graph && slot->sightings++ < SIGHTINGS_BEFORE_GRAPH))
        return NULL;
    if (!(slot->graph ? update(slot->graph, launches, count) : build(slot, launches, count)))
        return slot;
    empty_slot(slot);
    return NULL;
}

/* A new function may get the handle of one that was unloaded, so an unload empties the cache. */
bool batch_issue(struct gpu *gpu, cu_stream stream, struct batch_cache *cache,
                 const struct batched_launch *launches, unsigned count)
{
    if (count < MIN_GRAPH_SIZE)
        return false;
    cache->launch_count += count;
    if (cache->launch_count < LAUNCHES_BEFORE_GRAPHS)
        return false;
    mutex_lock(&gpu->unload_lock);
    for (unsigned i = 0; i < BATCH_SLOTS && cache->unloads != gpu->unloads; i++)
        empty_slot(&cache->slots[i]);
    cache->unloads = gpu->unloads;
    struct batch_slot *slot = prepare_graph(cache, launches, count);
    mutex_unlock(&gpu->unload_lock);
    if (!slot)
        return false;
    if (!cu.graph_launch(slot->graph->executable, stream))
        return true;
    empty_slot(slot);
    return false;
}
