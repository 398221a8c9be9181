/* The division of chunks among allocations, with made-up chunks. */
#include "support/support.h"

#include "devices/common/suballocator.h"

enum { CHUNK_SIZE = 4096, CHUNKS = 64, SLOTS = 200 };

static struct suballocator suballocator;

static void freed_neighbours_merge(void **state)
{
    (void)state;
    char chunk;
    struct subrange *ranges[4];
    suballocator_init(&suballocator);
    ranges[0] = suballocator_add(&suballocator, &chunk, 400, 100);
    for (size_t i = 1; i < COUNT_OF(ranges); i++) {
        ranges[i] = suballocator_take(&suballocator, 100);
        assert_int_equal(ranges[i]->offset, 100 * i);
    }
    assert_null(suballocator_take(&suballocator, 1));

    assert_false(suballocator_give(&suballocator, ranges[0]));
    assert_false(suballocator_give(&suballocator, ranges[2]));
    assert_null(suballocator_take(&suballocator, 101));
    assert_false(suballocator_give(&suballocator, ranges[1]));
    struct subrange *merged = suballocator_take(&suballocator, 300);
    assert_int_equal(merged->offset, 0);

    assert_false(suballocator_give(&suballocator, ranges[3]));
    assert_true(suballocator_give(&suballocator, merged));
    assert_null(suballocator_take(&suballocator, 1));
}

/* Each byte of a chunk holds the number of the slot that has taken it, plus 1. */
static void mark(const struct subrange *range, unsigned char expected, unsigned char owner)
{
    assert_true(range->offset + range->size <= CHUNK_SIZE);
    for (unsigned char *byte = (unsigned char *)range->chunk + range->offset, *end = byte + range->size;
         byte < end; byte++) {
        assert_int_equal(*byte, expected);
        *byte = owner;
    }
}

static void random_ranges_never_overlap_and_all_chunks_empty(void **state)
{
    unsigned char *memory = host_memory(*state, (size_t)CHUNKS * CHUNK_SIZE), *unused[CHUNKS];
    struct subrange *slots[SLOTS] = {0};
    size_t unused_count = CHUNKS;
    for (size_t i = 0; i < CHUNKS; i++)
        unused[i] = memory + i * CHUNK_SIZE;
    suballocator_init(&suballocator);

    enum { STEPS = 20000 };
    for (uint32_t step = 0, seed = 1; step < STEPS + SLOTS; step++) {
        seed = seed * 1664525 + 1013904223;
        size_t slot = step < STEPS ? (seed >> 8) % SLOTS : step - STEPS, size = 1 + (seed >> 22);
        if (slots[slot]) {
            unsigned char *chunk = slots[slot]->chunk;
            mark(slots[slot], slot + 1, 0);
            if (suballocator_give(&suballocator, slots[slot]))
                unused[unused_count++] = chunk;
            slots[slot] = NULL;
        } else if (step < STEPS) {
            if (!(slots[slot] = suballocator_take(&suballocator, size))) {
                assert_true(unused_count > 0);
                slots[slot] = suballocator_add(&suballocator, unused[--unused_count], CHUNK_SIZE, size);
            }
            assert_int_equal(slots[slot]->size, size);
            mark(slots[slot], 0, slot + 1);
        }
    }
    assert_int_equal(unused_count, CHUNKS);
}

int main(int argc, char **argv)
{
    return RUN_TESTS(argc, argv, ON_HOST(freed_neighbours_merge),
                     ON_HOST(random_ranges_never_overlap_and_all_chunks_empty));
}
