/* Relates the two clocks by what is certain: a batch starts after it is submitted, and ends before its end is
 * seen. The offset between the clocks moves only as far as each batch demands, so it comes within the
 * shortest latency of a submission, and follows any drift or wrapping of the device's clock. */
#include "devices/vulkan/stream/timestamps.h"

void device_clock_init(struct device_clock *clock, const struct physical_device *physical)
{
    *clock = (struct device_clock){.tick_nanoseconds = physical_limits(physical)->timestampPeriod,
                                   .unused_bits = 64 - physical->queues.timestampValidBits};
    mutex_init(&clock->lock, LOCK_DEVICE_TIMELINE);
}

static int64_t nanoseconds_between(const struct device_clock *clock, uint64_t from, uint64_t to)
{
    int64_t ticks = (int64_t)((to - from) << clock->unused_bits) >> clock->unused_bits;
    return (int64_t)((double)ticks * clock->tick_nanoseconds);
}

void device_clock_convert(struct device_clock *clock, uint64_t *stamps, size_t count, uint64_t earliest,
                          uint64_t latest)
{
    uint64_t first = stamps[0];
    int64_t duration = nanoseconds_between(clock, first, stamps[count - 1]);

    mutex_lock(&clock->lock);
    int64_t start = clock->origin_time
                        ? (int64_t)clock->origin_time + nanoseconds_between(clock, clock->origin_ticks, first)
                        : 0;
    start = MIN(start, (int64_t)latest - duration);
    start = MAX(start, (int64_t)earliest);
    clock->origin_ticks = first;
    clock->origin_time = start;
    mutex_unlock(&clock->lock);

    for (size_t i = 0; i < count; i++)
        stamps[i] = start + nanoseconds_between(clock, first, stamps[i]);
}
