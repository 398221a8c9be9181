/* Staged copies, on a mock copy engine that does its work as late as it may: when it is waited for. */
#include "support/support.h"

#include "devices/common/staged_copy.h"

#include <stdlib.h>
#include <string.h>

/* Seven chunks, of which the last is short, go round the ring more than once. */
enum { SIZE = (3 << 20) + 5, CHUNKS = 7 };

static uint8_t on_host[SIZE], on_device[SIZE];
static struct copy_op in_slot[STAGING_SLOTS];
static unsigned started, waited, failing_start, last_start;

/* The device's memory has no host pointer, and is known by its handle. */
static char *bytes_of(const struct memory_region *region)
{
    return (char *)(region->memory.host ? region->memory.host : region->memory.handle) + region->offset;
}

static bool start_slot(struct copy_engine *engine, unsigned slot, const struct copy_op *copy, bool is_last)
{
    (void)engine;
    in_slot[slot] = *copy;
    started++;
    if (is_last)
        last_start = started;
    return started != failing_start;
}

static bool wait_for_slot(struct copy_engine *engine, unsigned slot)
{
    (void)engine;
    memcpy(bytes_of(&in_slot[slot].to), bytes_of(&in_slot[slot].from), in_slot[slot].size[0]);
    waited++;
    return true;
}

/* The engine's start number `failing` fails, counted from 1. */
static bool run_copy(bool is_upload, unsigned failing)
{
    for (size_t i = 0; i < SIZE; i++) {
        on_host[i] = is_upload ? i % 251 : 0;
        on_device[i] = is_upload ? 0 : i % 251;
    }
    started = waited = last_start = 0;
    failing_start = failing;
    struct memory_region host = {.memory = device_memory_at(on_host)}, device = {.memory.handle = on_device};
    struct copy_op copy = {is_upload ? host : device, is_upload ? device : host, {SIZE, 1, 1}};
    void *buffer = malloc(staged_copy_buffer_size(&copy));
    assert_non_null(buffer);
    bool is_ok =
        staged_copy_run(&(struct copy_engine){start_slot, wait_for_slot}, &copy, device_memory_at(buffer));
    free(buffer);
    return is_ok;
}

static void every_byte_arrives_in_both_directions(void **state)
{
    (void)state;
    for (int is_upload = 0; is_upload < 2; is_upload++) {
        assert_true(run_copy(is_upload, 0));
        assert_int_equal(last_start, CHUNKS);
        const uint8_t *to = is_upload ? on_device : on_host;
        for (size_t i = 0; i < SIZE; i++)
            assert_int_equal(to[i], i % 251);
    }
}

static void failure_stops_the_copy_and_drains_the_ring(void **state)
{
    (void)state;
    assert_false(run_copy(true, 5));
    assert_int_equal(started, 5);
    assert_int_equal(waited, 5);
}

int main(int argc, char **argv)
{
    return RUN_TESTS(argc, argv, ON_HOST(every_byte_arrives_in_both_directions),
                     ON_HOST(failure_stops_the_copy_and_drains_the_ring));
}
