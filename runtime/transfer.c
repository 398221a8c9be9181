/* Builds copies, fills and migrations. */
#include "runtime/transfer.h"

#include "runtime/report.h"
#include "runtime/storage.h"

#include <string.h>

static uint32_t domain_of_pointer(cl_context context, const void *pointer)
{
    struct allocation found;
    bool is_on_device =
        pointers_find(context, pointer, &found) && found.kind == MEMORY_DEVICE && found.allocator;
    return is_on_device ? found.allocator->domain : HOST_DOMAIN;
}

static cl_int resolve(struct action *action, struct place place, struct extent extent, bool is_target,
                      struct memory_box *box)
{
    if (!place.memory) {
        uint32_t domain = domain_of_pointer(action->context, place.pointer);
        if (domain != HOST_DOMAIN && domain != action->device->domain)
            return refuse(action->context, CL_INVALID_VALUE, "%p is in the memory of another device",
                          place.pointer);
        *box = place_box(place, extent, (uintptr_t)place.pointer + place.offset, domain == HOST_DOMAIN);
        return CL_SUCCESS;
    }

    size_t span = place_span(place, extent);
    bool has_gaps = span != extent.bytes * extent.rows * extent.slices;
    enum access_mode mode = !is_target ? ACCESS_READ : has_gaps ? ACCESS_WRITE : ACCESS_REPLACE;
    uint64_t address = 0;
    TRY(action_use(action, place.memory, place.offset, span, mode, &address));
    *box =
        place_box(place, extent, address, storage_is_on_host(place.memory->storage, action_domain(action)));
    return CL_SUCCESS;
}

static cl_int describe_copy(struct action *action, struct place to, struct place from, struct extent extent)
{
    struct work_copy *copy = &action->work.copy;
    action->work.kind = WORK_COPY;
    *copy = (struct work_copy){.size = {extent.bytes, extent.rows, extent.slices}};
    TRY(resolve(action, from, extent, false, &copy->from));
    TRY(resolve(action, to, extent, true, &copy->to));

    /* Reading a buffer into the memory that it was made on is how applications bring that memory up to date.
     */
    if (copy->from.address == copy->to.address && copy->from.row_pitch == copy->to.row_pitch &&
        copy->from.slice_pitch == copy->to.slice_pitch)
        action->work.kind = WORK_NOTHING;
    return CL_SUCCESS;
}

cl_int transfer_copy(cl_command_queue queue, struct place to, struct place from, struct extent extent,
                     struct action **action)
{
    struct action *copy = NULL;
    if (!extent.bytes)
        return action_create(queue, 0, 0, action);
    TRY(action_create(queue, 2, 0, &copy));
    return action_deliver(copy, describe_copy(copy, to, from, extent), action);
}

cl_int transfer_fill(cl_command_queue queue, struct place to, struct extent extent, const void *pattern,
                     size_t pattern_size, struct action **action)
{
    struct action *fill = NULL;
    if (!extent.bytes)
        return action_create(queue, 0, 0, action);
    TRY(action_create(queue, 1, 0, &fill));
    fill->work.kind = WORK_FILL;
    fill->work.fill =
        (struct work_fill){.size = {extent.bytes, extent.rows, extent.slices}, .pattern_size = pattern_size};
    memcpy(fill->work.fill.pattern, pattern, pattern_size);
    return action_deliver(fill, resolve(fill, to, extent, true, &fill->work.fill.to), action);
}

cl_int transfer_migrate(cl_command_queue queue, const cl_mem *objects, cl_uint count,
                        cl_mem_migration_flags flags, struct action **action)
{
    struct action *migration = NULL;
    TRY(action_create(queue, count, 0, &migration));
    migration->on_host = flags & CL_MIGRATE_MEM_OBJECT_HOST;

    enum access_mode mode = flags & CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED ? ACCESS_REPLACE : ACCESS_READ;
    cl_int status = CL_SUCCESS;
    for (cl_uint i = 0; i < count && status == CL_SUCCESS; i++) {
        uint64_t address = 0;
        status = action_use(migration, objects[i], 0, objects[i]->size, mode, &address);
    }
    return action_deliver(migration, status, action);
}
