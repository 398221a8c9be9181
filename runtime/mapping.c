/* Maps and unmaps are accesses to the host's copy, so coherence does all the moving. */
#include "runtime/mapping.h"

#include "runtime/report.h"
#include "runtime/storage.h"

#include <stdlib.h>

struct mapping {
    struct list link;
    void *pointer;
    size_t offset, size;
    bool is_written;
};

static void add_mapping(cl_mem memory, struct mapping *mapping)
{
    pthread_mutex_lock(&memory->storage->lock);
    list_append(&memory->mappings, &mapping->link);
    pthread_mutex_unlock(&memory->storage->lock);
}

/* Several mappings may start at one address, and nothing says which is meant: the oldest goes first. */
static struct mapping *take_mapping(cl_mem memory, const void *pointer, const struct mapping *exactly)
{
    struct mapping *found = NULL;
    pthread_mutex_lock(&memory->storage->lock);
    LIST_FOR_EACH (node, &memory->mappings) {
        struct mapping *mapping = CONTAINER_OF(node, struct mapping, link);
        if (mapping->pointer == pointer && (!exactly || mapping == exactly)) {
            list_remove(node);
            found = mapping;
            break;
        }
    }
    pthread_mutex_unlock(&memory->storage->lock);
    return found;
}

/* An action that does nothing but use the mapped range. */
static cl_int build_use(cl_command_queue queue, cl_mem memory, const struct mapping *mapping, bool on_host,
                        enum access_mode mode, struct action **action, uint64_t *address)
{
    struct action *use = NULL;
    TRY(action_create(queue, 1, 0, &use));
    use->on_host = on_host;
    return action_deliver(use, action_use(use, memory, mapping->offset, mapping->size, mode, address),
                          action);
}

cl_int mapping_open(cl_command_queue queue, cl_command_type type, struct place place, struct extent extent,
                    cl_map_flags flags, struct event_list waits, bool blocking, cl_event *event,
                    void **pointer)
{
    struct mapping *mapping = malloc(sizeof *mapping);
    if (!mapping)
        return refuse_no_memory(queue->context);
    *mapping = (struct mapping){
        .offset = place.offset, .size = place_span(place, extent), .is_written = flags != CL_MAP_READ};

    bool has_gaps = mapping->size != extent.bytes * extent.rows * extent.slices;
    enum access_mode mode =
        flags & CL_MAP_WRITE_INVALIDATE_REGION && !has_gaps ? ACCESS_REPLACE : ACCESS_READ;
    struct action *action = NULL;
    uint64_t address = 0;
    cl_int status = build_use(queue, place.memory, mapping, true, mode, &action, &address);
    if (status != CL_SUCCESS) {
        free(mapping);
        return status;
    }

    mapping->pointer = host_pointer_at(address);
    add_mapping(place.memory, mapping);
    status = queue_submit(queue, type, action, waits, blocking, event);
    if (status == CL_SUCCESS)
        *pointer = host_pointer_at(address);
    else
        free(take_mapping(place.memory, host_pointer_at(address), mapping));
    return status;
}

/* What the host wrote goes on to the queue's device at once, where it is most likely wanted. */
static cl_int build_unmap(cl_command_queue queue, cl_mem memory, const struct mapping *mapping,
                          struct action **action)
{
    uint64_t address = 0;
    struct action *unmap = NULL;
    bool moves = mapping->is_written && !storage_is_on_host(memory->storage, queue->device->domain);
    TRY(build_use(queue, memory, mapping, true, mapping->is_written ? ACCESS_REPLACE : ACCESS_NONE, &unmap,
                  &address));
    cl_int status =
        moves ? build_use(queue, memory, mapping, false, ACCESS_READ, &unmap->next, &address) : CL_SUCCESS;
    return action_deliver(unmap, status, action);
}

cl_int mapping_close(cl_command_queue queue, cl_mem memory, void *pointer, struct event_list waits,
                     cl_event *event)
{
    struct mapping *mapping = take_mapping(memory, pointer, NULL);
    if (!mapping)
        return refuse(queue->context, CL_INVALID_VALUE, "%p is not a mapping of this memory object", pointer);

    struct action *action = NULL;
    cl_int status = build_unmap(queue, memory, mapping, &action);
    if (status == CL_SUCCESS)
        status = queue_submit(queue, CL_COMMAND_UNMAP_MEM_OBJECT, action, waits, false, event);
    if (status == CL_SUCCESS)
        free(mapping);
    else
        add_mapping(memory, mapping);
    return status;
}

cl_uint mapping_count(cl_mem memory)
{
    cl_uint count = 0;
    pthread_mutex_lock(&memory->storage->lock);
    LIST_FOR_EACH (node, &memory->mappings)
        count++;
    pthread_mutex_unlock(&memory->storage->lock);
    return count;
}

void mapping_free_all(cl_mem memory)
{
    LIST_FOR_EACH (node, &memory->mappings)
        free(CONTAINER_OF(node, struct mapping, link));
}
