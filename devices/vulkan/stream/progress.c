/* Finds which of a stream's ops have ended, and waits for them. */
#include "devices/vulkan/stream/progress.h"

#include "base/thread.h"

#include <stdio.h>

/* Times in nanoseconds. */
enum {
    /* An open batch is submitted once no op has been added to it for this long. */
    STALE_AFTER = 20000,
    /* A waiting thread spins this long before it sleeps in the driver, which is slow to wake it. An
     * integrated GPU shares its power or its cores with the thread. */
    DISCRETE_SPIN = 2000000,
    INTEGRATED_SPIN = 50000,
    SLEEP = 1000000,
};

static const uint64_t drain_timeout = 5000000000;

void vulkan_finish_op(struct device_op *op)
{
    const struct submission *submission = submission_of(op);
    if (!submission->result) {
        if (submission->run.meter)
            variants_report(&submission->run, op->launch.block, op->ended - op->started);
        op->finish(op, DEVICE_OK, NULL);
        return;
    }
    char message[512];
    const char *reason = loader_error_text(submission->result);
    if (op->kind == OP_LAUNCH)
        snprintf(message, sizeof message, "the GPU failed at or before kernel %.200s: %s",
                 op->launch.kernel->name, reason);
    else
        snprintf(message, sizeof message, "the GPU failed: %s", reason);
    op->finish(op, loader_status(submission->result), message);
}

/* When another thread is exiting, only the ops that a thread waits for are failed. */
static void take_ended(struct polled_stream *polled, bool is_awaited, struct list *ended)
{
    struct device_stream *stream = stream_of(polled);
    if (!mutex_try_lock(&stream->lock))
        return;
    struct timeline *timeline = &stream->timeline;
    VkResult entered = adapter_enter(stream->adapter);
    if (!entered) {
        if (timeline->open && clock_now() - stream->added_at > STALE_AFTER)
            timeline_submit(timeline);
        timeline_poll(timeline);
        adapter_leave();
    } else if (is_awaited) {
        timeline_abandon(timeline, entered);
    }
    timeline_take_ended(timeline, ended);
    mutex_unlock(&stream->lock);
}

static void submit_open_batch(struct device_stream *stream)
{
    if (adapter_enter(stream->adapter))
        return;
    mutex_lock(&stream->lock);
    if (stream->timeline.open)
        timeline_submit(&stream->timeline);
    mutex_unlock(&stream->lock);
    adapter_leave();
}

void vulkan_flush(struct device *device, struct device_stream *stream)
{
    if (process_is_forked() || !stream->polled.unfinished)
        return;
    submit_open_batch(stream);
    completion_note_flush(&adapter_of(device)->poller.completion);
}

/* ---- Waiting threads ---- */

/* Pauses between two polls of a wait for `value` that began at `since`. */
static void pause_for(struct device_stream *stream, uint64_t value, uint64_t since)
{
    const struct device_capabilities *capabilities = &stream->adapter->device.capabilities;
    bool is_sharing = capabilities->is_integrated || capabilities->runs_on_host_cores;
    if (value > stream->timeline.submitted_value ||
        clock_now() - since < (is_sharing ? INTEGRATED_SPIN : DISCRETE_SPIN) ||
        adapter_enter(stream->adapter)) {
        completion_pause(since);
        return;
    }
    timeline_sleep(&stream->timeline, value, SLEEP);
    adapter_leave();
}

VkResult vulkan_await(struct device_stream *stream, uint64_t value)
{
    for (uint64_t since = clock_now(); !process_is_closing(); pause_for(stream, value, since)) {
        mutex_lock(&stream->lock);
        timeline_poll(&stream->timeline);
        mutex_unlock(&stream->lock);
        if (stream->adapter->is_lost)
            return VK_ERROR_DEVICE_LOST;
        if (stream->timeline.reached_value >= value)
            return VK_SUCCESS;
    }
    return VULKAN_UNAVAILABLE;
}

static void pause_wait(struct polled_stream *polled, uint64_t since)
{
    struct device_stream *stream = stream_of(polled);
    pause_for(stream, stream->timeline.reached_value + 1, since);
}

void vulkan_wait_and_run(struct device *device, struct device_stream *stream, bool (*is_done)(void *),
                         void *argument)
{
    if (process_is_forked())
        return;
    submit_open_batch(stream);
    poller_wait(&adapter_of(device)->poller, &stream->polled, is_done, argument);
}

/* ---- Exit ---- */

static struct adapter *adapters[MAX_DEVICES];
static size_t adapter_count;

/* Lavapipe compiles and runs kernels on threads of its own, with libraries that have exit handlers.
 * A kernel may never end, so all calls together wait for a limited time. */
static void drain_software_devices(void)
{
    static _Atomic uint64_t deadline;
    if (!deadline)
        deadline = clock_now() + drain_timeout;
    for (size_t i = 0; i < adapter_count; i++)
        FOR_EACH_STREAM (polled, &adapters[i]->poller) {
            struct timeline *timeline = &stream_of(polled)->timeline;
            if (polled->unfinished)
                timeline_sleep(timeline, timeline->submitted_value, deadline - MIN(deadline, clock_now()));
        }
}

void vulkan_progress_init(struct adapter *adapter)
{
    static const struct poller_functions functions = {take_ended, vulkan_finish_op, pause_wait};
    poller_init(&adapter->poller, &functions);
    if (adapter->physical.properties.v12.driverID == VK_DRIVER_ID_MESA_LLVMPIPE) {
        adapters[adapter_count++] = adapter;
        process_drain_at_exit(drain_software_devices);
    }
}
