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

void streaming_copy(char *to, const char *from, uint64_t size, bool bypass_cache)
{
    if (!bypass_cache || size < STREAMING_MIN_SIZE) {
        memmove(to, from, size);
        return;
    }
    uint64_t head = -(uintptr_t)to % STREAMING_LINE, body = (size - head) / STREAMING_LINE * STREAMING_LINE;
    memmove(to, from, head);
    streaming_write_lines(to + head, from + head, UINT64_MAX, body);
    memmove(to + head + body, from + head + body, size - head - body);
}

void streaming_fence(void)
{
    arch_store_fence();
}
