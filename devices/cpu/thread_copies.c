/* Merges thread copies. An element of a copy that is still zero would change nothing, and may lie beyond the
 * end of the buffer, so only the others are applied. */
#include "devices/cpu/thread_copies.h"

#include "compiler/targets/cpu/cpu.h"

#include <stdatomic.h>
#include <string.h>

/* Defines the function that applies an element of the copy to the element of the buffer at `address`. */
#define DEFINE_MERGE(name, T)                                                          \
    static void name(struct cpu_thread_copy copy, void *address, T operand)            \
    {                                                                                  \
        _Atomic(T) *element = address;                                                 \
        if (!operand)                                                                  \
            return;                                                                    \
        if (copy.merge == MERGE_ADD) {                                                 \
            atomic_fetch_add_explicit(element, operand, memory_order_relaxed);         \
            return;                                                                    \
        }                                                                              \
        T old = atomic_load_explicit(element, memory_order_relaxed), merged = 0;       \
        do                                                                             \
            merged = (T)combine(copy, old, operand);                                   \
        while (merged != old && !atomic_compare_exchange_weak(element, &old, merged)); \
    }

static uint64_t combine(struct cpu_thread_copy copy, uint64_t old, uint64_t operand)
{
    uint64_t flipped = cpu_flipped_bits(copy);
    old ^= flipped;
    return flipped ^ (copy.merge == MERGE_XOR  ? old ^ operand
                      : copy.merge == MERGE_OR ? old | operand
                                               : MAX(old, operand));
}

DEFINE_MERGE(merge_int, uint32_t)
DEFINE_MERGE(merge_long, uint64_t)

static void merge_word(struct cpu_thread_copy copy, char *address, uint64_t word)
{
    uint32_t halves[2];
    memcpy(halves, &word, sizeof word);
    if (copy.element_size == sizeof word) {
        merge_long(copy, address, word);
    } else {
        merge_int(copy, address, halves[0]);
        merge_int(copy, address + sizeof *halves, halves[1]);
    }
}

static void merge_area(struct cpu_copy_area *area, struct cpu_thread_copy copy, char *buffer)
{
    uint64_t count = MIN(area->length, CPU_THREAD_COPY_SIZE) / sizeof *area->words;
    for (uint64_t i = 0; i < count; i++) {
        if (area->words[i]) {
            merge_word(copy, buffer + (i * sizeof *area->words), area->words[i]);
            area->words[i] = 0;
        }
    }
    area->length = 0;
}

void cpu_merge_thread_copies(struct device_op *op, struct worker_scratch *scratch)
{
    const struct cpu_facts *facts = cpu_facts(&task_of(op)->launch.variant->facts);
    for (unsigned i = 0; scratch->copies && i < facts->thread_copy_count; i++) {
        struct cpu_thread_copy copy = facts->thread_copies[i];
        const char *slot =
            (const char *)op->launch.block + op->launch.kernel->arguments[copy.argument].offset;
        char *buffer = NULL;
        memcpy((void *)&buffer, slot, sizeof buffer);
        merge_area(&scratch->copies[i], copy, buffer);
    }
}
