/* How many bytes malloc has handed out. The counts are right up to 4 GiB. */
#pragma once

#include <malloc.h>

struct heap_use {
    size_t in_blocks, in_mappings;
};

/* Newer C libraries deprecate mallinfo, but glibc 2.28 has no mallinfo2. */
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"
static inline struct heap_use heap_use(void)
{
    struct mallinfo heap = mallinfo();

    return (struct heap_use){(unsigned)heap.uordblks, (unsigned)heap.hblkhd};
}
#pragma GCC diagnostic pop
