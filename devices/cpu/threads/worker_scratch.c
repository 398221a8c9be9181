/* Allocates and frees the scratch areas of a worker slot. Each is an allocation with slack at both ends. */
#include "devices/cpu/threads/worker_scratch.h"

#include "base/os.h"
#include "compiler/targets/cpu/cpu.h"
#include "devices/cpu/memory.h"

#include <sys/mman.h>

/* The guard below a stack is a whole number of pages on every system. */
enum { GUARD_SIZE = 64 << 10 };

enum { SIZE_STEP = 64 << 10, LARGE_SIZE = 512 << 10, BOTH_SLACKS = 2 * CPU_WORKSPACE_SLACK };

enum { COPIES_SIZE = CPU_MOST_THREAD_COPIES * sizeof(struct cpu_copy_area) };

static void free_area(struct scratch_area *area)
{
    if (area->start)
        cpu_memory_unmap(area->start - CPU_WORKSPACE_SLACK, area->size + BOTH_SLACKS);
    *area = (struct scratch_area){0};
}

char *worker_scratch_reserve(struct scratch_area *area, uint64_t size)
{
    if (area->start && size <= area->size) {
        if (area->size > LARGE_SIZE && size > area->size / 2)
            area->is_needed = true;
        return area->start;
    }
    free_area(area);
    size = round_up(size + 1, SIZE_STEP);
    char *memory = cpu_memory_allocate(size + BOTH_SLACKS);
    if (memory)
        *area = (struct scratch_area){memory + CPU_WORKSPACE_SLACK, size, size > LARGE_SIZE};
    return area->start;
}

struct cpu_copy_area *worker_scratch_copies(struct worker_scratch *scratch)
{
    if (!scratch->copies)
        scratch->copies = os_map(COPIES_SIZE);
    return scratch->copies;
}

void worker_scratch_free(struct worker_scratch *scratch)
{
    if (scratch->copies)
        os_unmap(scratch->copies, COPIES_SIZE);
    scratch->copies = NULL;
    free_area(&scratch->local);
    free_area(&scratch->state);
    free_area(&scratch->block);
    free_area(&scratch->stack);
    scratch->expiry = 0;
}

/* An area is unmapped when it is freed, so its guard never passes to a buffer. */
char *worker_scratch_reserve_stack(struct worker_scratch *scratch, uint64_t size)
{
    uint64_t earlier_size = scratch->stack.size;
    char *start = worker_scratch_reserve(&scratch->stack, size + (2 * (uint64_t)GUARD_SIZE));
    if (!start)
        return NULL;
    char *guard = start + (-(uintptr_t)start % GUARD_SIZE);
    if (scratch->stack.size != earlier_size && mprotect(guard, GUARD_SIZE, PROT_NONE)) {
        free_area(&scratch->stack);
        return NULL;
    }
    return guard + GUARD_SIZE;
}

bool worker_scratch_has_expired(const struct worker_scratch *scratch, uint64_t now)
{
    uint64_t expiry = scratch->expiry;
    return expiry && now >= expiry;
}

/* Only `state` and `stack` are checked, since local memory and argument blocks are never large. */
void worker_scratch_trim(struct worker_scratch *scratch, uint64_t now)
{
    if (scratch->state.is_needed || scratch->stack.is_needed) {
        scratch->state.is_needed = scratch->stack.is_needed = false;
        scratch->expiry = now + SCRATCH_KEEP_NANOSECONDS;
    } else if (worker_scratch_has_expired(scratch, now)) {
        worker_scratch_free(scratch);
    }
}
