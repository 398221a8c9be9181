/* Non-temporal stores, on x86. */
#include "devices/common/streaming.h"

#include <emmintrin.h>
#include <string.h>

void streaming_write_lines(char *to, const char *from, uint64_t mask, uint64_t size)
{
    for (uint64_t done = 0; done < size; done += STREAMING_LINE) {
        const __m128i *source = (const __m128i *)(from + (done & mask));
        __m128i *line = (__m128i *)(to + done);
        __m128i a = _mm_loadu_si128(source), b = _mm_loadu_si128(source + 1);
        __m128i c = _mm_loadu_si128(source + 2), d = _mm_loadu_si128(source + 3);
        _mm_stream_si128(line, a);
        _mm_stream_si128(line + 1, b);
        _mm_stream_si128(line + 2, c);
        _mm_stream_si128(line + 3, d);
    }
}

void streaming_copy(char *to, const char *from, uint64_t size, bool bypass_cache)
{
    if (!bypass_cache || size < STREAMING_LEAST) {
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
    _mm_sfence();
}
