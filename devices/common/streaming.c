/* Copies to host memory with non-temporal stores. */
#include "devices/common/streaming.h"

#include "base/arch.h"

#include <string.h>

_Static_assert((int)STREAMING_LINE == ARCH_NONTEMPORAL_SIZE, "one non-temporal store writes one line");

void streaming_write_lines(char *to, const char *from, uint64_t mask, uint64_t size)
{
    for (uint64_t done = 0; done < size; done += STREAMING_LINE)
        arch_store_nontemporal(to + done, from + (done & mask));
}

/* Copies whole lines. Some processors read at their full speed only from several pages at once, so while this
 * copies a block of pages, it prefetches pieces from those of the next in turn. */
static void copy_lines(char *to, const char *from, uint64_t size)
{
    enum { PIECE = 256, PAGE = 4096, PAGES = 4, BLOCK = PAGES * PAGE, SECOND_LEVEL = 2 };
    for (uint64_t done = 0; done < size; done += PIECE) {
        uint64_t piece = done % BLOCK / PIECE;
        uint64_t next = done - done % BLOCK + BLOCK + piece % PAGES * PAGE + piece / PAGES * PIECE;
        for (uint64_t line = next; line < MIN(next + PIECE, size); line += STREAMING_LINE)
            __builtin_prefetch(from + line, 0, SECOND_LEVEL);
        streaming_write_lines(to + done, from + done, UINT64_MAX, MIN(size - done, PIECE));
    }
}

void streaming_copy(char *to, const char *from, uint64_t size, bool bypass_cache)
{
    if (!bypass_cache || size < STREAMING_MIN_SIZE) {
        memmove(to, from, size);
        return;
    }
    uint64_t head = -(uintptr_t)to % STREAMING_LINE, body = (size - head) / STREAMING_LINE * STREAMING_LINE;
    memmove(to, from, head);
    copy_lines(to + head, from + head, body);
    memmove(to + head + body, from + head + body, size - head - body);
}

void streaming_fence(void)
{
    arch_store_fence();
}
