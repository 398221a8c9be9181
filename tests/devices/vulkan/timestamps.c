/* The conversion of a device's timestamps to the host's clock, with made-up times. */
#include "support/support.h"

#include "devices/vulkan/stream/timestamps.h"

static struct device_clock device_clock;

static void start_clock(float tick_nanoseconds, uint32_t valid_bits)
{
    struct physical_device physical = {.queues.timestampValidBits = valid_bits};
    physical.properties.core.properties.limits.timestampPeriod = tick_nanoseconds;
    device_clock_init(&device_clock, &physical);
}

static void assert_converts(uint64_t first, uint64_t last, uint64_t earliest, uint64_t latest, uint64_t start,
                            uint64_t end)
{
    uint64_t stamps[] = {first, last};
    device_clock_convert(&device_clock, stamps, COUNT_OF(stamps), earliest, latest);
    assert_int_equal(stamps[0], start);
    assert_int_equal(stamps[1], end);
}

/* The host's clock is truly 5000 ahead of twice the device's. */
static void offset_comes_within_the_shortest_latency(void **state)
{
    (void)state;
    start_clock(2, 64);
    assert_converts(100, 150, 5000, 5400, 5000, 5100);
    assert_converts(1000, 1100, 6990, 7300, 6990, 7190);
    assert_converts(2000, 2100, 7500, 9900, 8990, 9190);
}

static void fast_clock_is_held_back(void **state)
{
    (void)state;
    start_clock(1, 64);
    assert_converts(0, 100, 1000, 1200, 1000, 1100);
    assert_converts(9000, 9100, 9700, 9900, 9800, 9900);
}

static void timestamps_may_wrap(void **state)
{
    (void)state;
    start_clock(1, 36);
    assert_converts((1ULL << 36) - 40, 60, 1000, 2000, 1000, 1100);
    assert_converts(460, 470, 1200, 2000, 1500, 1510);
}

int main(int argc, char **argv)
{
    return RUN_TESTS(argc, argv, ON_HOST(offset_comes_within_the_shortest_latency),
                     ON_HOST(fast_clock_is_held_back), ON_HOST(timestamps_may_wrap));
}
