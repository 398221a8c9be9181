/* Moves ordinary host memory through pinned memory, a chunk at a time. One core copies several times more
 * slowly than the link, so a large transfer has several lanes, each a thread with two slots: it fills or
 * empties one while the copy engine works on the other. */
#include "devices/cuda/staging.h"

#include "base/thread.h"
#include "devices/box.h"
#include "devices/cuda/copy.h"
#include "devices/cuda/events.h"
#include "devices/cuda/memory.h"

#include <semaphore.h>

enum {
    INLINE_UPLOAD = 64 << 10, /* the driver takes this much along with the command, and does not wait */
    SMALL_CHUNK = 256 << 10,
    LARGE_CHUNK = 1 << 20,
    BYTES_PER_LANE = 2 << 20,
    MOST_LANES = 8,
    SLOTS = 2,
    LANE_STACK_SIZE = 256 << 10,
};

struct transfer {
    struct gpu *gpu;
    cu_stream stream;
    struct work_copy copy;
    bool is_upload;
    uint64_t slot_size;
    uint64_t chunk[3], counts[3]; /* the box is a grid of chunks */
    _Atomic uint64_t next_chunk;
    _Atomic cu_result failure;
    sem_t lane_ended;
};

struct slot {
    uint64_t address;
    cu_event event; /* the end of the engine's copy, if there is one under way */
    struct work_copy by_host;
};

bool staging_is_needed(const struct work *work)
{
    if (work->kind == WORK_COPY && !work->copy.to.on_host) {
        struct work_copy joined = box_join(&work->copy);
        if (joined.size[1] * joined.size[2] == 1 && joined.size[0] <= INLINE_UPLOAD)
            return false;
    }
    return copy_reaches_pageable(work);
}

/* Splits one chunk's copy in two at the slot, and returns the engine's half. */
static struct work_copy plan_chunk(const struct transfer *transfer, uint64_t index, struct slot *slot)
{
    struct work_copy whole = transfer->copy;
    const uint64_t from_steps[] = {1, whole.from.row_pitch, whole.from.slice_pitch},
                   to_steps[] = {1, whole.to.row_pitch, whole.to.slice_pitch};
    for (unsigned d = 0; d < 3; d++) {
        uint64_t start = index % transfer->counts[d] * transfer->chunk[d];
        index /= transfer->counts[d];
        whole.size[d] = MIN(transfer->chunk[d], whole.size[d] - start);
        whole.from.address += start * from_steps[d];
        whole.to.address += start * to_steps[d];
    }
    struct work_copy in = whole, out = whole;
    in.to = out.from = (struct memory_box){slot->address, whole.size[0], whole.size[0] * whole.size[1], true};
    slot->by_host = transfer->is_upload ? in : out;
    return transfer->is_upload ? out : in;
}

static cu_result start_chunk(const struct transfer *transfer, uint64_t index, struct slot *slot)
{
    struct work_copy by_engine = plan_chunk(transfer, index, slot);
    if (transfer->is_upload)
        box_copy(&slot->by_host);
    CU_TRY(copy_issue(transfer->gpu, transfer->stream, &by_engine));
    return events_record(transfer->gpu, transfer->stream, false, &slot->event);
}

static cu_result end_chunk(const struct transfer *transfer, struct slot *slot)
{
    if (!slot->event)
        return CU_SUCCESS;
    cu_result result = events_await(transfer->gpu, slot->event);
    slot->event = NULL;
    if (!result && !transfer->is_upload)
        box_copy(&slot->by_host);
    return result;
}

static cu_result move_chunks(struct transfer *transfer, uint64_t memory)
{
    struct slot slots[SLOTS] = {{.address = memory}, {.address = memory + transfer->slot_size}};
    uint64_t count = transfer->counts[0] * transfer->counts[1] * transfer->counts[2];
    cu_result result = CU_SUCCESS;
    for (unsigned turn = 0, idle_turns = 0; idle_turns < SLOTS; turn++) {
        struct slot *slot = &slots[turn % SLOTS];
        cu_result ending = end_chunk(transfer, slot);
        result = result ? result : ending;
        uint64_t index = result ? count : transfer->next_chunk++;
        if (index < count)
            result = start_chunk(transfer, index, slot);
        else
            idle_turns++;
    }
    return result;
}

/* A lane that gets no pinned memory leaves its share to the others. */
static bool run_lane(struct transfer *transfer)
{
    struct device *device = &transfer->gpu->device;
    uint64_t memory = 0;
    if (cuda_allocate(device, MEMORY_HOST, SLOTS * transfer->slot_size, &memory) != DEVICE_OK)
        return false;
    cu_result result = move_chunks(transfer, memory);
    if (result)
        transfer->failure = result;
    cuda_free(device, MEMORY_HOST, SLOTS * transfer->slot_size, memory);
    return true;
}

static void run_extra_lane(void *argument)
{
    struct transfer *transfer = argument;
    if (gpu_enter(transfer->gpu) == CU_SUCCESS) {
        run_lane(transfer);
        gpu_leave();
    }
    sem_post(&transfer->lane_ended);
}

static cu_result await_stream(struct gpu *gpu, cu_stream stream)
{
    cu_event event = NULL;
    CU_TRY(events_record(gpu, stream, false, &event));
    return events_await(gpu, event);
}

static void cut_into_chunks(struct transfer *transfer)
{
    uint64_t room = transfer->slot_size;
    for (unsigned d = 0; d < 3; d++) {
        transfer->chunk[d] = MIN(transfer->copy.size[d], room);
        transfer->counts[d] = divide_up(transfer->copy.size[d], transfer->chunk[d]);
        room /= transfer->chunk[d];
    }
}

static cu_result run_transfer(struct gpu *gpu, cu_stream stream, const struct work_copy *copy, bool is_upload)
{
    uint64_t size = copy->size[0] * copy->size[1] * copy->size[2];
    unsigned lanes = MIN(size / BYTES_PER_LANE, MIN(gpu->host_cores, MOST_LANES)), extra_lanes = 0;
    struct transfer transfer = {gpu, stream, box_join(copy), is_upload,
                                .slot_size = size < 2 * BYTES_PER_LANE ? SMALL_CHUNK : LARGE_CHUNK};
    if (!size)
        return CU_SUCCESS;
    cut_into_chunks(&transfer);
    if (lanes > 1)
        CU_TRY(await_stream(gpu, stream));

    sem_init(&transfer.lane_ended, 0, 0);
    while (extra_lanes + 1 < lanes && thread_start("weft-lane", LANE_STACK_SIZE, run_extra_lane, &transfer))
        extra_lanes++;
    bool has_run = run_lane(&transfer);
    while (extra_lanes)
        extra_lanes -= !sem_wait(&transfer.lane_ended);
    sem_destroy(&transfer.lane_ended);
    return has_run ? transfer.failure : CU_NO_HOST_MEMORY;
}

cu_result staging_run(struct gpu *gpu, cu_stream stream, const struct work *work)
{
    const struct work_copy *copy = &work->copy;
    if (work->kind == WORK_COPY && !(copy->from.on_host && copy->to.on_host))
        return run_transfer(gpu, stream, copy, copy->from.on_host);
    CU_TRY(await_stream(gpu, stream));
    if (work->kind == WORK_COPY)
        box_copy(copy);
    else
        box_fill(&work->fill);
    return CU_SUCCESS;
}
