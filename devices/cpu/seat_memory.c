/* Each area is an allocation with slack at both ends. */
#include "devices/cpu/seat_memory.h"

#include "compiler/cpu.h"
#include "devices/cpu/memory.h"

enum { LEAST_SIZE = 64 << 10, BOTH_SLACKS = 2 * CPU_WORKSPACE_SLACK };

static void free_area(struct area *area)
{
    if (area->start)
        cpu_memory_free(area->start - CPU_WORKSPACE_SLACK, area->size + BOTH_SLACKS);
    *area = (struct area){0};
}

char *seat_memory_reserve(struct area *area, uint64_t size)
{
    if (area->start && size <= area->size)
        return area->start;
    free_area(area);
    size = round_up(size + 1, LEAST_SIZE);
    char *memory = cpu_memory_allocate(size + BOTH_SLACKS);
    if (memory)
        *area = (struct area){memory + CPU_WORKSPACE_SLACK, size};
    return area->start;
}

void seat_memory_free(struct seat_memory *memory)
{
    free_area(&memory->local);
    free_area(&memory->state);
    free_area(&memory->block);
}
