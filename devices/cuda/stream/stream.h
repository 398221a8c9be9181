/* A stream carries the ops of one queue, in order, from their submission to their end.
 *
 *                  +--> batched ---- the batch ends, is stale or flushed ---+
 *                  |                                                        v
 *     submitted ---+------------ issued by the submitting thread ------> pending ---> finished
 *                  |                                                        ^     (progress.c)
 *                  +--> deferred --- issued by the staging thread ----------+
 *
 * Pending ops have been issued to the driver. Most ops become pending at once.
 *
 * An op is deferred if issuing it would block: it is a staged copy (staging.h), which needs a host thread
 * for as long as it runs, or it waits for another stream's deferred ops. Every op behind a deferred one is
 * deferred too. The stream's staging thread issues them, unless the submitter does so itself because it
 * would block anyway, or because the op is a small copy on an idle stream.
 *
 * A launch is batched if another is expected to follow it at once (predictor.h). Batched launches are issued
 * together, as one CUDA graph (batch.h), and their ends are detected together.
 *
 * Pending ops are older than all batched and deferred ones, and a stream never has both batched and
 * deferred ops.
 *
 * The end of an op is detected with a fence: a counter in pinned memory that the GPU writes after the op.
 * Only some ops get one; the others finish with the next op that does. */
#pragma once

#include "devices/common/deferred.h"
#include "devices/cuda/stream/batch.h"
#include "devices/cuda/stream/predictor.h"
#include "devices/variants/variants.h"

/* The state of a submitted op, stored in the op's scratch space. */
struct submission {
    uint64_t sequence;      /* Its place in the order of submission to all streams of the GPU. */
    uint64_t wait_sequence; /* This and wait_stream are taken over from the stream. */
    struct device_stream *wait_stream;
    cu_event start, end; /* A timed op has both. `end` alone stands in for a fence. */
    struct variant_run run;
    cu_result result;
    uint32_t fence_value;      /* What the GPU writes to the stream's fence after this op. */
    uint32_t idle_nanoseconds; /* How long the GPU waited after `start` for the launch to be issued. */
    bool has_fence;
    bool has_ended;  /* The op had already ended when it became pending. */
    bool shares_end; /* `end` is also the `start` of the next op, which recycles it. */
    /* The op gets a fence before anything follows it. While it is last, a query of the stream serves. */
    bool wants_fence;
};

struct device_stream {
    struct polled_stream polled;
    struct gpu *gpu;
    cu_stream handle;
    _Atomic uint32_t *fence; /* Polling this is a microsecond quicker than asking the driver. */
    /* The value that the last poll did not find. Guarded by polled.is_retiring. */
    uint32_t awaited_fence_value;
    /* A wait for another stream has been issued since the last timed copy. */
    atomic_bool has_new_wait;

    /* The lock guards all that follows. Driver calls that do not block may be made under it. */
    struct mutex lock;
    struct deferred_ops deferred;
    struct list pending;
    unsigned unfenced_count; /* The ops that were issued since the last fence. */
    uint32_t last_fence_value;
    uint64_t checked_at; /* When a fence was last issued, or the driver was last asked about faults. */

    struct device_op *batched[MAX_BATCH_SIZE];
    struct batched_launch launches[MAX_BATCH_SIZE];
    unsigned batched_count;
    unsigned batch_doublings; /* The batches that were full since the GPU was last likely to be idle. */
    bool batch_wants_fence;   /* Something can observe the end of a batched launch. */
    uint64_t submitted_at;
    struct predictor predictor;
    struct batch_cache graphs;

    /* If wait_stream is not NULL, the next op must wait for that stream's ops with sequence numbers below
     * wait_sequence. If wait_stream is this stream, it must wait for those of every other stream. */
    struct device_stream *wait_stream;
    uint64_t wait_sequence;
};

static inline struct device_stream *stream_of(struct polled_stream *polled)
{
    return CONTAINER_OF(polled, struct device_stream, polled);
}

static inline struct submission *submission_of(struct device_op *op)
{
    _Static_assert(sizeof(struct submission) <= sizeof op->scratch, "a submission must fit in its op");
    return (struct submission *)op->scratch;
}

/* Whether the end of this op can be detected while later ops still run. */
static inline bool submission_end_is_visible(const struct submission *submission)
{
    return submission->has_ended || submission->has_fence || submission->end;
}

/* These implement the functions of the same names in struct device_functions. */
enum device_status cuda_create_stream(struct device *device, enum stream_priority priority,
                                      struct device_stream **created);
void cuda_destroy_stream(struct device *device, struct device_stream *stream);
void cuda_order_streams(struct device *device, struct device_stream *first, struct device_stream *second);
void cuda_submit(struct device *device, struct device_op *op);

/* Issues the batched launches, and makes the end of the last op detectable even if more ops follow. */
void stream_flush(struct device_stream *stream);

/* Issues the batched launches if the host has paused. The caller holds the stream's lock. */
void stream_issue_stale_batch(struct device_stream *stream);
