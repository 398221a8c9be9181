/* The device's side of a stream: batches of ops, each one command buffer, and the timeline semaphore that
 * counts them. Batch n signals the value n. One batch may be open, and takes further ops until it is
 * submitted.
 *
 * The stream's lock guards a timeline, unless a function says otherwise. */
#pragma once

#include "devices/variants/variants.h"
#include "devices/vulkan/commands/encoder.h"

enum { MAX_SEMAPHORE_WAITS = 8 };

/* The state of a submitted op, stored in the op's scratch space. */
struct submission {
    uint64_t sequence; /* Its place in the order of submission to all streams of the device. */
    struct device_stream *wait_stream; /* This is taken over from the stream. */
    struct variant_run run;
    uint64_t value; /* A pending op has ended when its timeline has reached this. */
    VkResult result;
    bool is_staged;
};

static inline struct submission *submission_of(struct device_op *op)
{
    _Static_assert(sizeof(struct submission) <= sizeof op->scratch, "a submission must fit in its op");
    return (struct submission *)op->scratch;
}

struct timeline {
    struct adapter *adapter;
    struct hardware_queue *queue;
    VkSemaphore semaphore;
    _Atomic uint64_t submitted_value, reached_value; /* These may be read without the lock. */
    uint64_t checked_at;    /* When the driver was last asked whether the device is lost. */
    uint64_t last_end_time; /* Of the last op that was timed. */

    struct list pending; /* The ops that are in a batch or have ended, in order. */
    struct batch *open;
    struct list in_flight, idle, abandoned; /* These hold batches. */
    unsigned idle_count;

    /* What the next batch waits for. All of these values have been submitted. */
    VkSemaphore awaited_semaphores[MAX_SEMAPHORE_WAITS];
    uint64_t awaited_values[MAX_SEMAPHORE_WAITS];
    uint32_t awaited_count;
};

VkResult timeline_create(struct timeline *timeline, struct adapter *adapter, struct hardware_queue *queue);

/* Encodes the op and makes it pending. It submits batches as is best for speed. */
void timeline_add(struct timeline *timeline, struct device_op *op);

/* Makes an op pending that has nothing for the device to do. */
void timeline_add_ended(struct timeline *timeline, struct device_op *op, VkResult result);

/* Submits a copy that is no op of its own, as the end of a batch. */
VkResult timeline_submit_copy(struct timeline *timeline, const struct copy_op *copy);

/* Submits all ops and waits that have been added. If that fails, so do the ops of the open batch. */
VkResult timeline_submit(struct timeline *timeline);

/* Makes later ops wait until another timeline has reached a value that it has submitted. */
VkResult timeline_wait_for(struct timeline *timeline, const struct timeline *other, uint64_t value);

/* Asks the driver which batches have ended. */
void timeline_poll(struct timeline *timeline);

/* Gives up on all pending ops, which fail with `result`. It does not call the driver. */
void timeline_abandon(struct timeline *timeline, VkResult result);

/* Moves the pending ops that are known to have ended to `ended`. */
void timeline_take_ended(struct timeline *timeline, struct list *ended);

/* Sleeps in the driver until a submitted value is reached, or else returns VK_TIMEOUT. It needs no lock. */
VkResult timeline_sleep(const struct timeline *timeline, uint64_t value, uint64_t nanoseconds);
