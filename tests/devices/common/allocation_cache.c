/* The back ends' cache of freed blocks, with made-up addresses. */
#include "support/support.h"

#include "devices/common/allocation_cache.h"

static struct allocation_cache cache;
static uint64_t released[8];
static size_t released_count;

static void note_release(struct allocation_cache *owner, struct cached_block block)
{
    assert_ptr_equal(owner, &cache);
    released[released_count++] = block.memory.address;
}

static void start(size_t max_count, uint64_t max_bytes)
{
    released_count = 0;
    allocation_cache_init(&cache, max_count, max_bytes, note_release);
}

static void put(uint64_t address, uint64_t size)
{
    allocation_cache_put(&cache, (struct cached_block){{.address = address}, size});
}

/* Returns 0 if the cache has no such block. */
static uint64_t take(uint64_t size)
{
    struct device_memory memory;
    return allocation_cache_take(&cache, size, &memory) ? memory.address : 0;
}

static void newest_block_of_the_exact_size_is_reused(void **state)
{
    (void)state;
    start(4, 100);
    put(1, 10);
    put(2, 10);
    put(3, 20);
    assert_int_equal(take(15), 0);
    assert_int_equal(take(10), 2);
    assert_int_equal(take(10), 1);
    assert_int_equal(take(10), 0);
    assert_int_equal(released_count, 0);
}

static void oldest_blocks_are_released_at_either_limit(void **state)
{
    (void)state;
    start(2, 100);
    put(1, 10);
    put(2, 10);
    put(3, 10);
    assert_int_equal(released_count, 1);
    put(4, 95);
    assert_int_equal(released_count, 3);
    put(5, 101); /* A block that can never fit displaces nothing. */
    allocation_cache_empty(&cache);
    const uint64_t expected[] = {1, 2, 3, 5, 4};
    assert_int_equal(released_count, COUNT_OF(expected));
    assert_memory_equal(released, expected, sizeof expected);
}

int main(int argc, char **argv)
{
    return RUN_TESTS(argc, argv, ON_HOST(newest_block_of_the_exact_size_is_reused),
                     ON_HOST(oldest_blocks_are_released_at_either_limit));
}
