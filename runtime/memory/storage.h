/* The bytes behind a buffer and all that shares them: a copy in each domain that has used them, and the
 * record of which copies are up to date. Copies are made on first use and never move. */
#pragma once

#include "base/mutex.h"
#include "runtime/core/context.h"
#include "runtime/memory/residency.h"

struct storage {
    cl_context context;
    size_t size;
    bool is_single; /* every domain uses the host's copy, so nothing is tracked */
    _Atomic uint64_t addresses[MAX_MEMORY_NODES];

    struct mutex lock;  /* guards what follows, and is never held while bytes move */
    uint64_t allocated; /* the domains whose copy is ours to free */
    cl_device_id host_allocator;
    struct residency residency;
    struct list write_mappings; /* of all the objects that share the storage */

    struct mutex fetch_lock; /* held while bytes move */
};

/* `memory` is the application's to use as a copy that is up to date, or NULL. */
void storage_init(struct storage *storage, cl_context context, size_t size, void *memory);
void storage_destroy(struct storage *storage);

/* The copy in `memory_node`. If that is the host's and does not exist yet, `user` allocates it. */
cl_int storage_address(struct storage *storage, uint32_t memory_node, cl_device_id user, uint64_t *address);

/* Whether the copy that `memory_node` uses is host memory. */
static inline bool storage_is_on_host(const struct storage *storage, uint32_t memory_node)
{
    return storage->is_single || memory_node == HOST_MEMORY_NODE;
}

/* Whether the copy in `memory_node` has the newest bytes of a range. */
bool storage_is_current(struct storage *storage, uint32_t memory_node, size_t offset, size_t size);

/* Makes it so, and waits for that. The copy exists. */
cl_int storage_fetch(struct storage *storage, uint32_t memory_node, size_t offset, size_t size);

/* Notes that only `memory_node` has the newest bytes of a range from now on. */
cl_int storage_mark_written(struct storage *storage, uint32_t memory_node, size_t offset, size_t size);
