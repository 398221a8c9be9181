/* The list of a GPU's streams, and which thread polls which of them. */
#include "devices/common/poller.h"

#include "base/assert.h"
#include "base/thread.h"
#include "devices/common/process.h"

struct polled_stream *poller_reuse_stream(struct poller *poller, enum stream_priority priority)
{
    FOR_EACH_STREAM (stream, poller)
        if (stream->priority == priority && !atomic_exchange(&stream->is_in_use, true))
            return stream;
    return NULL;
}

void poller_add_stream(struct poller *poller, struct polled_stream *stream, enum stream_priority priority)
{
    stream->priority = priority;
    stream->is_in_use = true;
    stream->next = poller->streams;
    while (!atomic_compare_exchange_weak(&poller->streams, &stream->next, stream))
        continue;
}

void poller_release_stream(struct polled_stream *stream)
{
    WEFT_ASSERT(stream->is_in_use);
    stream->is_in_use = false;
}

/* Finishes the stream's next ops that have ended, and returns whether there were any. */
static bool retire(const struct poller *poller, struct polled_stream *stream, bool is_awaited)
{
    if (!stream->unfinished || atomic_exchange(&stream->is_retiring, true))
        return false;
    struct list ended = LIST_INITIALIZER(ended);
    poller->functions->take_ended(stream, is_awaited, &ended);
    bool has_retired = !list_is_empty(&ended);
    LIST_FOR_EACH (link, &ended) {
        poller->functions->finish(op_at(link));
        WEFT_ASSERT(stream->unfinished > 0 && stream->is_retiring);
        stream->unfinished--;
    }
    stream->is_retiring = false;
    return has_retired;
}

/* Polls the streams that no waiting thread polls. */
static bool retire_unattended(void *context)
{
    struct poller *poller = context;
    bool has_retired = false;
    FOR_EACH_STREAM (stream, poller)
        if (!stream->waiter_count && retire(poller, stream, false))
            has_retired = true;
    return has_retired;
}

static bool has_unfinished_work(void *context)
{
    struct poller *poller = context;
    FOR_EACH_STREAM (stream, poller)
        if (stream->unfinished)
            return true;
    return false;
}

void poller_init(struct poller *poller, const struct poller_functions *functions)
{
    poller->functions = functions;
    completion_thread_init(&poller->completion, retire_unattended, has_unfinished_work, poller);
}

/* A command ends only after those that it waits for, so a waiter also polls the streams that nobody else
 * does. Once its own is idle it leaves them to the completion thread, unless the process's exit has stopped
 * that. */
void poller_wait(struct poller *poller, struct polled_stream *stream, bool (*is_done)(void *), void *argument)
{
    stream->waiter_count++;
    for (uint64_t since = clock_now(); !is_done(argument);) {
        if (retire(poller, stream, true) || retire_unattended(poller))
            continue;
        bool polls_all_streams = process_is_exiting() && !process_is_closing();
        if (polls_all_streams ? !has_unfinished_work(poller) : !stream->unfinished) {
            completion_note_flush(&poller->completion);
            break;
        }
        poller->functions->pause(stream, since);
    }
    WEFT_ASSERT(stream->waiter_count > 0);
    stream->waiter_count--;
}
