/* Keeps the streams of one GPU, and finishes their ops as those end. A thread that waits polls its own
 * stream, and the GPU's completion thread polls the rest. */
#pragma once

#include "devices/common/completion.h"
#include "devices/device.h"

/* The part of a back end's stream that the poller knows. A stream is never freed, so the list of them needs
 * no lock. A destroyed stream is reused for the next queue of its priority. */
struct polled_stream {
    struct polled_stream *next;
    enum stream_priority priority;
    atomic_bool is_in_use;
    atomic_bool is_retiring;  /* One thread at a time finishes the stream's ops, which keeps them in order. */
    atomic_uint waiter_count; /* The application's threads that poll the stream while they wait. */
    atomic_uint unfinished;   /* The ops that the back end has accepted and not finished. It adds to this. */
};

/* The poller holds no lock while it calls these. */
struct poller_functions {
    /* Moves the stream's next ops that have ended to `ended`. One thread at a time calls this for a stream.
     * `is_awaited` says that this thread waits for the stream. */
    void (*take_ended)(struct polled_stream *stream, bool is_awaited, struct list *ended);
    /* Calls the op's `finish` with its result. */
    void (*finish)(struct device_op *op);
    /* Pauses between two polls of a wait that began at `since`. */
    void (*pause)(struct polled_stream *stream, uint64_t since);
};

struct poller {
    const struct poller_functions *functions;
    _Atomic(struct polled_stream *) streams; /* A list that only grows. */
    struct completion_thread completion;
};

/* NOLINTBEGIN(bugprone-macro-parentheses): `stream` is declared */
#define FOR_EACH_STREAM(stream, poller) \
    for (struct polled_stream *stream = (poller)->streams; stream; stream = stream->next)
/* NOLINTEND(bugprone-macro-parentheses) */

static inline struct device_op *op_at(struct list *link)
{
    return CONTAINER_OF(link, struct device_op, link);
}

/* Does not start the completion thread. */
void poller_init(struct poller *poller, const struct poller_functions *functions);

/* Takes a destroyed stream into use again. Returns NULL if there is none of this priority. */
struct polled_stream *poller_reuse_stream(struct poller *poller, enum stream_priority priority);

/* Takes a new stream into use. */
void poller_add_stream(struct poller *poller, struct polled_stream *stream, enum stream_priority priority);

void poller_release_stream(struct polled_stream *stream);

/* Polls until `is_done`, or until the stream is idle. The caller has flushed the stream. */
void poller_wait(struct poller *poller, struct polled_stream *stream, bool (*is_done)(void *),
                 void *argument);
