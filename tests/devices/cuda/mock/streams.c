/* The mock's streams, events and graphs. A stream runs as late as CUDA allows: only when it is queried or
 * synchronised, and only as far as the answer needs. A missing dependency in the back end therefore gives a
 * wrong result instead of working by luck. */
#include "mock.h"

#include "compiler/abi/abi.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#pragma GCC diagnostic ignored "-Wunused-parameter"

/* A position in a stream, which is reached when its first `count` operations have run. */
struct position {
    cu_stream stream;
    uint64_t count;
};

struct operation {
    enum { NOTHING, COPY, SET, STORE, WAIT, LAUNCH, TRAP, CALL } kind;
    struct cu_region_copy region;
    uint32_t value;
    void *owned;
    struct position awaited;
    void (*function)(uint32_t value);
};

/* A stream. A graph is represented as a stream that never runs. */
struct cu_stream {
    bool has_trapped;             /* As on a real GPU, nothing that follows a trap has any effect. */
    struct operation *operations; /* The operations numbered `first` and up. */
    uint64_t first, done, count;
    _Atomic uint64_t last_wait; /* The count at the last operation that waits for an event. */
    unsigned questions;
    int priority;
    cu_stream capture;
};

struct cu_event {
    struct position position;
    uint64_t last_wait;
    bool is_timed;
    struct timespec time;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

/* Through this, a test counts the bytes that have been copied. */
_Atomic size_t mock_copied_size;

/* A hash of the offsets and the sizes of the launches that have run, in order, and a count of graphs. */
_Atomic uint32_t mock_launch_digest, mock_graph_launches;

/* The priority of the last launch's stream, counted upwards from 0. */
_Atomic size_t mock_launch_priority;

/* Counts the measured intervals that include a wait for another stream. */
_Atomic size_t mock_measured_waits;

static struct cu_stream default_stream;

static char *row_of(const struct cu_region *region, size_t y, size_t z)
{
    return (char *)((region->address & ~DEVICE_BIT) + (z * region->height + y) * region->pitch);
}

/* Copies a row. The host may be polling the bytes of a short row while they arrive. */
static void copy_row(char *to, const char *from, size_t size)
{
    mock_copied_size += size;
    if (size > 64)
        memcpy(to, from, size);
    else
        for (size_t x = 0; x < size; x++)
            *(_Atomic char *)&to[x] = from[x];
}

static void run_until(struct position end);

static void perform(const struct operation *operation)
{
    const struct cu_region_copy *region = &operation->region;
    for (size_t z = 0; operation->kind == COPY && z < region->size[2]; z++)
        for (size_t y = 0; y < region->size[1]; y++)
            copy_row(row_of(&region->to, y, z), row_of(&region->from, y, z), region->size[0]);
    for (size_t x = 0; operation->kind == SET && x < region->size[0]; x++)
        row_of(&region->to, 0, 0)[x] = (char)(operation->value >> x % 4 * 8);
    if (operation->kind == STORE)
        *(_Atomic uint32_t *)row_of(&region->to, 0, 0) = operation->value;
    if (operation->kind == WAIT)
        run_until(operation->awaited);
    if (operation->kind == LAUNCH)
        mock_launch_digest = mock_launch_digest * 31 + operation->value;
    if (operation->kind == TRAP)
        context_fault();
    if (operation->kind == CALL)
        operation->function(operation->value);
    free(operation->owned);
}

static void run_until(struct position end)
{
    cu_stream stream = end.stream;
    while (stream->done < end.count) {
        struct operation *operation = &stream->operations[stream->done++ - stream->first];
        if (stream->has_trapped)
            operation->kind = NOTHING;
        stream->has_trapped |= operation->kind == TRAP;
        perform(operation);
    }
    if (stream->done == stream->count)
        stream->first = stream->count;
}

static struct position append(cu_stream stream, struct operation operation)
{
    stream = stream ? stream : &default_stream;
    pthread_mutex_lock(&lock);
    if (stream->capture)
        stream = stream->capture;
    uint64_t index = stream->count - stream->first;
    if (!(index & (index - 1)))
        stream->operations = reallocarray(stream->operations, 2 * index + 1, sizeof operation);
    stream->operations[index] = operation;
    struct position end = {stream, ++stream->count};
    if (operation.kind == WAIT)
        stream->last_wait = end.count;
    pthread_mutex_unlock(&lock);
    return end;
}

static cu_result enqueue(cu_stream stream, struct operation operation)
{
    cu_result result = context_state();
    if (result)
        free(operation.owned);
    else
        append(stream, operation);
    return result;
}

cu_result enqueue_call(cu_stream stream, void (*function)(uint32_t), uint32_t argument)
{
    return enqueue(stream, (struct operation){CALL, .value = argument, .function = function});
}

/* Answers a query or a wait for `end`. Every second query about operations that have not run gets "not
 * ready". */
static cu_result ask(struct position end, bool is_patient)
{
    CU_TRY(context_state());
    pthread_mutex_lock(&lock);
    end.count = MIN(end.count, end.stream->count);
    bool is_ready = is_patient || end.stream->done >= end.count || end.stream->questions++ % 2;
    if (is_ready)
        run_until(end);
    pthread_mutex_unlock(&lock);
    return is_ready ? context_state() : CU_NOT_READY;
}

/* ---- Streams and events ---- */

cu_result cuStreamCreateWithPriority(cu_stream *stream, unsigned flags, int priority)
{
    CU_TRY(context_state());
    *stream = calloc(1, sizeof **stream);
    (*stream)->priority = priority;
    return CU_SUCCESS;
}
cu_result cuStreamDestroy_v2(cu_stream stream)
{
    free(stream->operations);
    free(stream);
    return context_state();
}
cu_result cuStreamQuery(cu_stream stream)
{
    return ask((struct position){stream, UINT64_MAX}, false);
}
cu_result cuStreamSynchronize(cu_stream stream)
{
    return ask((struct position){stream ? stream : &default_stream, UINT64_MAX}, true);
}
cu_result cuStreamWaitEvent(cu_stream stream, cu_event event, unsigned flags)
{
    return enqueue(stream, (struct operation){WAIT, .awaited = event->position});
}

cu_result cuEventCreate(cu_event *event, unsigned flags)
{
    CU_TRY(context_state());
    *event = calloc(1, sizeof **event);
    (*event)->is_timed = !(flags & CU_EVENT_UNTIMED);
    return CU_SUCCESS;
}

cu_result cuEventRecord(cu_event event, cu_stream stream)
{
    CU_TRY(context_state());
    event->position = append(stream, (struct operation){.kind = NOTHING});
    event->last_wait = event->position.stream->last_wait;
    clock_gettime(CLOCK_MONOTONIC, &event->time);
    return CU_SUCCESS;
}

cu_result cuEventDestroy_v2(cu_event event)
{
    free(event);
    return context_state();
}
cu_result cuEventQuery(cu_event event)
{
    return ask(event->position, false);
}
cu_result cuEventSynchronize(cu_event event)
{
    return ask(event->position, true);
}

cu_result cuEventElapsedTime(float *milliseconds, cu_event start, cu_event end)
{
    require(start->is_timed && end->is_timed, "an untimed event is measured");
    if (start->position.stream == end->position.stream) {
        require(start->position.count < end->position.count, "a measured interval is reversed");
        mock_measured_waits += end->last_wait > start->position.count;
    }
    *milliseconds = (float)(end->time.tv_sec - start->time.tv_sec) * 1e3F +
                    (float)(end->time.tv_nsec - start->time.tv_nsec) / 1e6F +
                    (float)setting("MOCK_KERNEL_MS", 0);
    return context_state();
}

/* ---- Work ---- */

static struct cu_region as_rows(struct cu_region region, size_t row_size)
{
    return region.memory_type == CU_MEMORY_ARRAY
               ? (struct cu_region){.address = (uint64_t)region.array, .pitch = row_size}
               : region;
}

cu_result cuMemcpy3DAsync_v2(const struct cu_region_copy *copy, cu_stream stream)
{
    struct cu_region_copy rows = *copy;
    rows.from = as_rows(rows.from, rows.size[0]);
    rows.to = as_rows(rows.to, rows.size[0]);
    require(is_known_memory(rows.from.address) && is_known_memory(rows.to.address), "a region is pageable");
    require(MIN(rows.from.pitch, rows.to.pitch) >= rows.size[0], "a pitch is too small");
    return enqueue(stream, (struct operation){COPY, .region = rows});
}

/* Like the real driver, the mock reads a pageable source before the call returns. Such copies are slow, so
 * the mock accepts most of them only if there is no pinned memory to stage them in. */
cu_result cuMemcpyAsync(uint64_t to, uint64_t from, size_t size, cu_stream stream)
{
    bool may_be_pageable = size > mock_largest_pinnable_size;
    require(may_be_pageable || (is_known_memory(to) && is_known_memory(to + size - 1)),
            "a copy goes to unknown memory");
    void *saved = is_known_memory(from) ? NULL : memcpy(malloc(size), (void *)from, size);
    require(!saved || may_be_pageable || (size <= 64 << 10 && !stream->capture),
            "a copy from pageable memory would wait");
    struct cu_region_copy region = {
        {.address = saved ? (uint64_t)saved : from}, {.address = to}, {size, 1, 1}};
    return enqueue(stream, (struct operation){COPY, region, .owned = saved});
}

static cu_result set(uint64_t to, uint32_t value, size_t size, cu_stream stream)
{
    require(is_known_memory(to) && is_known_memory(to + size - 1), "a fill goes to unknown memory");
    return enqueue(stream, (struct operation){SET, {.to.address = to, .size = {size}}, .value = value});
}

cu_result cuMemsetD8Async(uint64_t to, uint8_t value, size_t count, cu_stream stream)
{
    return set(to, value * 0x01010101U, count, stream);
}
cu_result cuMemsetD32Async(uint64_t to, uint32_t value, size_t count, cu_stream stream)
{
    return set(to, value, count * 4, stream);
}

/* The host may poll the written word while the stream runs. */
cu_result cuStreamWriteValue32_v2(cu_stream stream, uint64_t to, uint32_t value, unsigned flags)
{
    if (!setting("MOCK_STREAM_WRITE", 1))
        return CU_NOT_SUPPORTED;
    require(is_known_memory(to), "a word goes to unknown memory");
    return enqueue(stream, (struct operation){STORE, {.to.address = to}, .value = value});
}

static struct operation launch_of(cu_function function, unsigned grid_x, void **parameters)
{
    const struct launch_header *header = parameters[0];
    return (struct operation){function->traps ? TRAP : LAUNCH,
                              .value = header->global_offset[0] * 8 + grid_x};
}

cu_result cuLaunchKernel(cu_function function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                         unsigned block_x, unsigned block_y, unsigned block_z, unsigned dynamic_shared,
                         cu_stream stream, void **parameters, void **extra)
{
    require(grid_x - 1 < INT32_MAX && grid_y - 1 < 65535 && grid_z - 1 < 65535, "a grid is out of range");
    require(block_x * block_y * block_z - 1 < 1024 && block_z <= 64, "a block is out of range");
    mock_launch_priority = stream ? -stream->priority : 0;
    return enqueue(stream, launch_of(function, grid_x, parameters));
}

/* ---- Graphs ---- */

cu_result cuStreamBeginCapture_v2(cu_stream stream, int mode)
{
    return cuStreamCreateWithPriority(&stream->capture, 0, 0);
}
cu_result cuStreamEndCapture(cu_stream stream, cu_graph *graph)
{
    *graph = (cu_graph)stream->capture;
    stream->capture = NULL;
    return context_state();
}

cu_result cuGraphLaunch(cu_executable_graph executable, cu_stream stream)
{
    const struct cu_stream *graph = (cu_stream)executable;
    mock_graph_launches++;
    for (uint64_t i = 0; i < graph->count; i++)
        CU_TRY(enqueue(stream, graph->operations[i]));
    return context_state();
}

cu_result cuGraphInstantiateWithFlags(cu_executable_graph *executable, cu_graph graph,
                                      unsigned long long flags)
{
    CU_TRY(cuStreamCreateWithPriority((cu_stream *)executable, 0, 0));
    return cuGraphLaunch((cu_executable_graph)graph, (cu_stream)*executable);
}

cu_result cuGraphDestroy(cu_graph graph)
{
    return cuStreamDestroy_v2((cu_stream)graph);
}
cu_result cuGraphExecDestroy(cu_executable_graph executable)
{
    return cuStreamDestroy_v2((cu_stream)executable);
}

cu_result cuGraphCreate(cu_graph *graph, unsigned flags)
{
    return cuStreamCreateWithPriority((cu_stream *)graph, 0, 0);
}

/* A node's handle is its position in the graph's chain, counted from 1. */
cu_result cuGraphAddKernelNode_v2(cu_node *node, cu_graph graph, const cu_node *after, size_t count,
                                  const struct cu_launch *launch)
{
    uint64_t place =
        append((cu_stream)graph, launch_of(launch->function, launch->grid[0], launch->parameters)).count;
    require(place == 1 + (count ? (uint64_t)*after : 0), "a graph is not a chain");
    *node = (cu_node)place;
    return context_state();
}

cu_result cuGraphExecKernelNodeSetParams_v2(cu_executable_graph executable, cu_node node,
                                            const struct cu_launch *launch)
{
    ((cu_stream)executable)->operations[(uint64_t)node - 1] =
        launch_of(launch->function, launch->grid[0], launch->parameters);
    return context_state();
}
