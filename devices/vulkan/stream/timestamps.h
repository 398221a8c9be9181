/* Converts a device's timestamps to the host's clock. */
#pragma once

#include "base/mutex.h"
#include "devices/vulkan/discovery/physical.h"

struct device_clock {
    double tick_nanoseconds;
    unsigned unused_bits; /* The high bits of a timestamp that the device does not count in. */

    /* The lock guards the best guess at the host's time for one timestamp. */
    struct mutex lock;
    uint64_t origin_ticks, origin_time;
};

void device_clock_init(struct device_clock *clock, const struct physical_device *physical);

/* Replaces timestamps, which are in order, with times on the scale of clock_now. The device is known to have
 * written them between the times `earliest` and `latest`. */
void device_clock_convert(struct device_clock *clock, uint64_t *stamps, size_t count, uint64_t earliest,
                          uint64_t latest);
