/* Each area is an allocation with slack at both ends. */
#include "devices/cpu/threads/worker_scratch.h"

#include "compiler/targets/cpu/cpu.h"
#include "devices/cpu/memory.h"

enum { LEAST_SIZE = 64 << 10, LARGE_SIZE = 512 << 10, BOTH_SLACKS = 2 * CPU_WORKSPACE_SLACK };

static void free_area(struct area *area)
{
    if (area->start)
        cpu_memory_unmap(area->start - CPU_WORKSPACE_SLACK, area->size + BOTH_SLACKS);
    *area = (struct area){0};
}

char *seat_memory_reserve(struct area *area, uint64_t size)
{
    if (area->start && size <= area->size) {
        area->is_needed |= area->size > LARGE_SIZE && size > area->size / 2;
        return area->start;
    }
    free_area(area);
    size = round_up(size + 1, LEAST_SIZE);
    char *memory = cpu_memory_allocate(size + BOTH_SLACKS);
    if (memory)
        *area = (struct area){memory + CPU_WORKSPACE_SLACK, size, size > LARGE_SIZE};
    return area->start;
}

void seat_memory_free(struct seat_memory *memory)
{
    free_area(&memory->local);
    free_area(&memory->state);
    free_area(&memory->block);
    free_area(&memory->stack);
    memory->expiry = 0;
}

bool seat_memory_has_expired(const struct seat_memory *memory, uint64_t now)
{
    uint64_t expiry = memory->expiry;
    return expiry && now >= expiry;
}

/* Local memory and argument blocks are never large. */
void seat_memory_trim(struct seat_memory *memory, uint64_t now)
{
    if (memory->state.is_needed || memory->stack.is_needed) {
        memory->state.is_needed = memory->stack.is_needed = false;
        memory->expiry = now + SEAT_MEMORY_KEEP_NANOSECONDS;
    } else if (seat_memory_has_expired(memory, now)) {
        seat_memory_free(memory);
    }
}
