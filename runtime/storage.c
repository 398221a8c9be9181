/* Allocates the copies of a storage and keeps them coherent. */
#include "runtime/storage.h"

#include "runtime/report.h"
#include "runtime/trace_work.h"

void storage_init(struct storage *storage, cl_context context, size_t size, void *memory)
{
    *storage = (struct storage){
        .context = context,
        .size = size,
        .is_single = context->domains == domain_bit(HOST_DOMAIN),
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .write_mappings = LIST_INITIALIZER(storage->write_mappings),
        .fetch_lock = PTHREAD_MUTEX_INITIALIZER,
    };

    uint32_t domain = HOST_DOMAIN;
    struct allocation allocation;
    if (memory && pointers_find(context, memory, &allocation) && !allocation.buffer) {
        if (allocation.kind == MEMORY_DEVICE)
            domain = allocation.allocator->domain;
        else
            storage->is_single = true;
    }
    storage->addresses[domain] = (uintptr_t)memory;
    validity_init(&storage->validity, size, memory ? domain_bit(domain) : 0);
}

static cl_device_id allocator_of(const struct storage *storage, uint32_t domain)
{
    return domain == HOST_DOMAIN ? storage->host_allocator : platform_get()->domain_owners[domain];
}

static enum memory_kind kind_in(uint32_t domain, cl_device_id allocator)
{
    return domain == allocator->domain ? MEMORY_DEVICE : MEMORY_HOST;
}

void storage_destroy(struct storage *storage)
{
    for (uint64_t rest = storage->allocated; rest; rest &= rest - 1) {
        uint32_t domain = __builtin_ctzll(rest);
        cl_device_id allocator = allocator_of(storage, domain);
        device_free(allocator, kind_in(domain, allocator), storage->size, storage->addresses[domain]);
    }
    validity_free(&storage->validity);
    pthread_mutex_destroy(&storage->lock);
    pthread_mutex_destroy(&storage->fetch_lock);
}

cl_int storage_address(struct storage *storage, uint32_t domain, cl_device_id user, uint64_t *address)
{
    if (storage->is_single)
        domain = HOST_DOMAIN;
    *address = atomic_load_explicit(&storage->addresses[domain], memory_order_acquire);
    if (*address)
        return CL_SUCCESS;

    cl_device_id allocator = domain == HOST_DOMAIN ? user->root : allocator_of(storage, domain);
    uint64_t allocated = 0;
    TRY(device_allocate(storage->context, allocator, kind_in(domain, allocator), storage->size, &allocated));

    pthread_mutex_lock(&storage->lock);
    if (!storage->addresses[domain]) {
        storage->addresses[domain] = allocated;
        storage->allocated |= domain_bit(domain);
        if (domain == HOST_DOMAIN)
            storage->host_allocator = allocator;
    }
    *address = storage->addresses[domain];
    pthread_mutex_unlock(&storage->lock);

    if (*address != allocated) /* another thread came first */
        device_free(allocator, kind_in(domain, allocator), storage->size, allocated);
    return CL_SUCCESS;
}

static bool find_missing(struct storage *storage, uint32_t domain, size_t start, size_t end,
                         struct validity_run *missing)
{
    if (storage->is_single)
        return false;
    pthread_mutex_lock(&storage->lock);
    bool found = validity_find_missing(&storage->validity, start, end, domain_bit(domain), missing);
    pthread_mutex_unlock(&storage->lock);
    return found;
}

static cl_int change_validity(struct storage *storage, size_t start, size_t end, uint64_t kept,
                              uint32_t added)
{
    pthread_mutex_lock(&storage->lock);
    bool changed = validity_change(&storage->validity, start, end, kept, domain_bit(added));
    pthread_mutex_unlock(&storage->lock);
    return changed ? CL_SUCCESS : refuse_no_memory(storage->context);
}

bool storage_is_current(struct storage *storage, uint32_t domain, size_t offset, size_t size)
{
    struct validity_run missing;
    return !find_missing(storage, domain, offset, offset + size, &missing);
}

/* One of the two domains is the host. */
static cl_int move_run(struct storage *storage, uint32_t to, uint32_t from, struct validity_run run)
{
    cl_device_id device = allocator_of(storage, to == HOST_DOMAIN ? from : to);
    uint64_t target = 0;
    TRY(storage_address(storage, to, device, &target));

    size_t size = run.end - run.start;
    struct work work = {.kind = WORK_COPY, .timed = trace_is_on()};
    work.copy = (struct work_copy){
        .from = {storage->addresses[from] + run.start, size, size, from == HOST_DOMAIN},
        .to = {target + run.start, size, size, to == HOST_DOMAIN},
        .size = {size, 1, 1},
    };
    TRY(device_run(storage->context, device, &work));
    trace_work(device, NULL, 0, &work);
    return change_validity(storage, run.start, run.end, UINT64_MAX, to);
}

/* Bytes go from one device to another by way of the host. */
static cl_int fetch_run(struct storage *storage, uint32_t domain, struct validity_run run)
{
    if (!(run.domains & domain_bit(HOST_DOMAIN)))
        TRY(move_run(storage, HOST_DOMAIN, __builtin_ctzll(run.domains), run));
    return domain == HOST_DOMAIN ? CL_SUCCESS : move_run(storage, domain, HOST_DOMAIN, run);
}

cl_int storage_fetch(struct storage *storage, uint32_t domain, size_t offset, size_t size)
{
    cl_int status = CL_SUCCESS;
    struct validity_run run = {.end = offset};
    pthread_mutex_lock(&storage->fetch_lock);
    while (status == CL_SUCCESS && run.end < offset + size &&
           find_missing(storage, domain, run.end, offset + size, &run))
        status = fetch_run(storage, domain, run);
    pthread_mutex_unlock(&storage->fetch_lock);
    return status;
}

cl_int storage_mark_written(struct storage *storage, uint32_t domain, size_t offset, size_t size)
{
    return storage->is_single ? CL_SUCCESS : change_validity(storage, offset, offset + size, 0, domain);
}
