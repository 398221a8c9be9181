/* Streams: the work of one queue, from its submission to its end.
 *
 * Most work is issued to the driver by the thread that submits it, and is then pending. A staged copy
 * (staging.h) needs a host thread for as long as it runs. Unless its submitter waits for it anyway, it and
 * all that follows are held for the stream's carrier thread. Launches that come in a long, quick run with
 * nobody looking are gathered, and issued a batch at a time. */
#pragma once

#include "base/mutex.h"
#include "devices/cuda/stream/batch.h"
#include "devices/variants/variants.h"

/* A work's scratch. */
struct step {
    uint64_t ticket;
    uint64_t leader_ticket;
    struct device_stream *leader; /* as the stream's were when the work was submitted */
    cu_event start, end;          /* both if it is timed; `end` alone in place of a mark */
    struct variant_run run;
    cu_result result;
    uint32_t mark; /* what the GPU writes to the stream's `reached` after it */
    bool has_mark;
    bool has_ended; /* by the time that it was pending */
    bool wants_end; /* it is marked only when more work follows; until then the stream itself tells */
};

/* Never freed: a stream that is destroyed waits for the next queue. */
struct device_stream {
    struct gpu *gpu;
    struct device_stream *next;
    cu_stream handle;
    _Atomic uint32_t *reached; /* pinned; polling it is a microsecond quicker than asking the driver */
    atomic_bool is_taken;
    atomic_bool is_reaping; /* a thread is finishing its work, which keeps the order */
    uint32_t next_mark;     /* the reaping thread's: the one that was last looked for in vain */
    atomic_uint helpers;    /* threads that poll it while they wait */
    atomic_uint unfinished; /* works, held or pending */

    /* Guards what follows. Calls of the driver that do not wait may be made under it. */
    struct mutex lock;
    pthread_cond_t changed;
    struct list held, pending; /* the first that is held may be on its way to the driver */
    bool has_carrier;
    bool is_carrying;  /* a thread is issuing the first that is held */
    unsigned unmarked; /* works issued since the last that has a mark */
    uint32_t last_mark;
    uint64_t checked_at; /* when a mark was last made, or the driver asked for faults */

    struct device_op *gathered[BATCH_SIZE]; /* later than all that is pending; none while any is held */
    struct cu_launch descriptions[BATCH_SIZE];
    unsigned gathered_count;
    unsigned streak; /* launches in quick succession */
    uint64_t launched_at;
    struct batch batch;

    /* The next work must follow what `leader` holds with lower tickets. The stream itself stands for all. */
    struct device_stream *leader;
    uint64_t leader_ticket;
};

static inline struct device_op *work_at(struct list *link)
{
    return CONTAINER_OF(link, struct device_op, link);
}

static inline struct step *step_of(struct device_op *op)
{
    _Static_assert(sizeof(struct step) <= sizeof op->scratch, "a step must fit in its work");
    return (struct step *)op->scratch;
}

/* Whether its end can be told from that of the work after it. */
static inline bool step_end_is_visible(const struct step *step)
{
    return step->has_ended || step->has_mark || step->end;
}

enum device_status cuda_create_stream(struct device *device, struct device_stream **created);
void cuda_destroy_stream(struct device *device, struct device_stream *stream);
void cuda_order_streams(struct device *device, struct device_stream *first, struct device_stream *second);
void cuda_submit(struct device *device, struct device_op *op);

/* Makes the end of the latest work visible, even if more follows it. */
void stream_observe_latest(struct device_stream *stream);

/* Issues what was gathered if the run of launches has stopped. Called under the lock. */
void stream_release_stale(struct device_stream *stream);
