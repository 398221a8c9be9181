/* The bytes behind a buffer and all memory objects that share them. A storage has a copy of the bytes in each
 * memory node that has used them, and records which copies are up to date. A copy is allocated on first use
 * and never moves. */
#pragma once

#include "base/mutex.h"
#include "runtime/core/context.h"
#include "runtime/memory/residency.h"

/* Once `exists` is set, the other members never change, so they are read without a lock. */
struct storage_copy {
    atomic_bool exists;
    cl_device_id allocator; /* the root device that frees the copy, or NULL if no device allocated it */
    bool is_pageable;       /* the storage has mapped it as ordinary host memory */
    bool is_imported;       /* another API has allocated it */
    struct device_memory memory;
};

struct storage {
    cl_context context;
    size_t size;
    cl_device_id integrated; /* if not NULL, the one copy is MEMORY_HOST of this device */
    bool is_single;          /* every device uses the host's copy, so residency is not tracked */
    bool is_for_host;        /* the application asked for host memory, so the host's copy is worth pinning */
    atomic_bool has_writer;  /* an operation that may write to it has been built */

    cl_device_id importer;    /* the device whose copy is imported, or NULL */
    uint64_t acquiring_nodes; /* those of the devices that may acquire and release an imported storage */

    /* Held while bytes move between copies. It is taken before `lock`. */
    struct mutex fetch_lock;

    /* Guards the members below, and is never held while bytes move. */
    struct mutex lock;
    struct residency residency;
    struct list write_mappings;   /* of all the objects that share the storage */
    struct storage_copy copies[]; /* indexed by memory node */
};

/* The number of copies that a storage has room for: one for each memory node up to the context's last. */
static inline uint32_t storage_copy_count(cl_context context)
{
    return 64 - __builtin_clzll(context->memory_nodes);
}

static inline size_t storage_structure_size(cl_context context)
{
    return sizeof(struct storage) + storage_copy_count(context) * sizeof(struct storage_copy);
}

/* `storage` has storage_structure_size zeroed bytes. `pointer` is NULL, or the application's memory that
 * serves as the first copy and holds the first bytes. */
void storage_init(struct storage *storage, cl_context context, size_t size, void *pointer);
void storage_destroy(struct storage *storage);

/* Makes another API's memory the first copy of a new storage. It owns the descriptor if this succeeds. */
cl_int storage_import(struct storage *storage, int descriptor, uint64_t memory_nodes);

/* Gives the copy in `memory_node` as the device `user` must see it, and allocates the copy if need be. The
 * node is the host's or that of `user`. `used_size` is how many of its bytes the caller needs. */
cl_int storage_memory(struct storage *storage, uint32_t memory_node, cl_device_id user, size_t used_size,
                      struct device_memory *memory);

/* Like storage_memory, but returns false if the copy does not exist. */
bool storage_find_memory(const struct storage *storage, uint32_t memory_node, cl_device_id user,
                         struct device_memory *memory);

/* Whether the copy that `memory_node` uses is the host's. */
static inline bool storage_is_on_host(const struct storage *storage, uint32_t memory_node)
{
    return storage->is_single || memory_node == HOST_MEMORY_NODE;
}

/* Whether the copy in `memory_node` has the newest bytes of a range. */
bool storage_is_current(struct storage *storage, uint32_t memory_node, size_t offset, size_t size);

/* Brings the newest bytes of a range to the copy in `memory_node`, which exists, and waits for them. */
cl_int storage_fetch(struct storage *storage, uint32_t memory_node, size_t offset, size_t size);

/* Records that from now on only `memory_node` has the newest bytes of a range. */
cl_int storage_mark_written(struct storage *storage, uint32_t memory_node, size_t offset, size_t size);
