/* What the checks in compiler/checks call: reporting, and the shadow of a group's barriers and local memory.
 */
#include "compiler/builtins/groups/launch.h"
#include "compiler/abi/check_abi.h"

#define SUB_EPOCH_LIMIT STAMP_LARGEST(STAMP_SUB_EPOCH, STAMP_EPOCH)
#define EPOCH_LIMIT STAMP_LARGEST(STAMP_EPOCH, STAMP_END)

/* A work-item's own. The pass gives it 64 bytes. */
struct state {
    global struct check_report *report;
    local ulong *arrivals, *shadow;
    uint granule_shift; /* the shadow has an entry for so many bytes, as a power of two */
    uint epoch, sub_epoch;
};

typedef constant struct check_site *site_t;

/* ---- Reporting ---- */

/* This touches no primitive, so a kernel has one copy of it. */
static __attribute__((noinline, cold)) void write_record(global struct check_report *report, site_t site,
                                                         uint fault, constant char *name, ulong offset,
                                                         ulong size, ulong detail, ulong x, ulong y, ulong z)
{
    uint counter = (site->number * CHECK_FAULT_COUNT + fault) % CHECK_COUNTERS;
    if (!report || __atomic_fetch_add(&report->counters[counter], 1, __ATOMIC_RELAXED))
        return;
    ulong index = __atomic_fetch_add(&report->record_count, 1, __ATOMIC_RELAXED);
    if (index >= CHECK_RECORDS)
        return;

    global struct check_record *record = &report->records[index];
    record->fault = fault;
    record->counter = counter;
    record->line = site->line;
    record->access = site->access;
    record->work_item[0] = x;
    record->work_item[1] = y;
    record->work_item[2] = z;
    record->offset = offset;
    record->size = size;
    record->detail = detail;
    for (uint i = 0; name && name[i]; i++)
        record->name[i] = name[i];
    for (uint i = 0; i < site->text_size; i++)
        record->text[i] = ((constant char *)(site + 1))[i];
}

void __weft_check_report(const struct state *state, site_t site, uint fault, constant char *name,
                         ulong offset, ulong size, ulong detail)
{
    write_record(state->report, site, fault, name, offset, size, detail, __weft_global_id(0),
                 __weft_global_id(1), __weft_global_id(2));
}

void __weft_check_start(struct state *state, ulong report)
{
    state->report = (global struct check_report *)report;
}

void __weft_check_divisor(const struct state *state, site_t site, uint is_zero)
{
    if (__builtin_expect(is_zero, 0))
        __weft_check_report(state, site, CHECK_ZERO_DIVISOR, NULL, 0, 0, 0);
}

/* ---- Barriers ---- */

void __weft_check_start_group(struct state *state, local ulong *memory, ulong watched_size,
                              uint granule_shift)
{
    state->arrivals = memory;
    state->shadow = memory + 2 * group_size();
    state->granule_shift = granule_shift;
    state->epoch = 1;
    state->sub_epoch = 0;

    ulong words = state->report ? 2 * (group_size() + (watched_size >> granule_shift)) : 0;
    for (ulong first = 0; first < words; first += group_size())
        if (first + local_linear_id() < words)
            memory[first + local_linear_id()] = 0;
    __weft_barrier();
}

/* If only some work-items come, one of them misses its neighbour. That neighbour may already be at the next
 * barrier, so there are two sets of arrivals. */
void __weft_check_barrier(struct state *state, site_t site, uint number)
{
    local ulong *arrivals = state->arrivals + state->epoch % 2 * group_size();
    ulong arrival = (ulong)state->epoch << 32 | number, own = local_linear_id();
    ulong neighbor = own + 1 < group_size() ? own + 1 : 0;
    if (state->report)
        arrivals[own] = arrival;
    __weft_barrier();
    if (state->report && arrivals[neighbor] != arrival)
        __weft_check_report(state, site, CHECK_DIVERGENCE, NULL, 0, 0, neighbor);
    state->epoch++;
    state->sub_epoch = 0;
}

void __weft_check_sub_group_barrier(struct state *state)
{
    state->sub_epoch += state->sub_epoch < SUB_EPOCH_LIMIT;
}

/* ---- Local memory. An entry of the shadow is the stamps of the last write and of the last read. ---- */

/* The detail of a write's stamp is a hash of the value, or 0. That of a read's tells of the earlier readers
 * in its epoch: those of its own sub-epoch, and those of other sub-groups. */
enum { READ_NEARBY = 1, READ_AFAR = 2 };

/* What `watch` returns: another stamp, with the fault for its detail. */
#define FOUND(fault, stamp) ((stamp) >> STAMP_LINE << STAMP_LINE | (fault))
#define DETAIL(stamp) STAMP_GET(stamp, STAMP_DETAIL, STAMP_LINE)

HELPER bool share_epoch(ulong a, ulong b)
{
    return (a ^ b) >> STAMP_EPOCH == 0;
}

HELPER bool share_sub_epoch(ulong a, ulong b)
{
    return (a ^ b) >> STAMP_SUB_EPOCH == 0 && STAMP_GET(a, STAMP_SUB_EPOCH, STAMP_EPOCH) != SUB_EPOCH_LIMIT;
}

/* Whether nothing orders the accesses of two work-items: as READ_AFAR, as READ_NEARBY, or 0. */
HELPER uint disorder(ulong a, ulong b, uint width)
{
    uint id_difference = STAMP_GET(a ^ b, STAMP_WORK_ITEM, STAMP_SUB_EPOCH);
    if (id_difference >= width)
        return share_epoch(a, b) ? READ_AFAR : 0;
    return id_difference && share_sub_epoch(a, b) ? READ_NEARBY : 0;
}

HELPER uint earlier_readers(ulong read, ulong now)
{
    return read & ((share_epoch(read, now) ? READ_AFAR : 0) | (share_sub_epoch(read, now) ? READ_NEARBY : 0));
}

HELPER bool is_atomic(ulong stamp)
{
    return stamp >> STAMP_IS_ATOMIC & 1;
}

/* The lanes of a vector may meet in one entry; atomic instructions make them take turns. */
HELPER ulong update(enum atomic_operation operation, local ulong *word, ulong stamp)
{
    return __weft_atomic_ulong(operation, word, stamp, 0, memory_order_relaxed, memory_scope_work_group);
}

HELPER ulong watch_read(local ulong *entry, ulong stamp, uint width)
{
    ulong write = entry[0];
    if (!is_atomic(stamp)) {
        ulong read = update(ATOMIC_EXCHANGE, &entry[1], stamp);
        update(ATOMIC_OR, &entry[1], disorder(read, stamp, width) | earlier_readers(read, stamp));
    }
    return disorder(write, stamp, width) && !is_atomic(write & stamp) ? FOUND(CHECK_RACE_WITH_WRITE, write)
                                                                      : 0;
}

/* Work-items may all write the same value. An atomic write leaves a plain one on record for the others to
 * meet. */
HELPER ulong watch_write(local ulong *entry, ulong stamp, uint width)
{
    ulong write = entry[0], read = entry[1];
    if (!is_atomic(stamp) || is_atomic(write) || !share_epoch(write, stamp))
        write = update(ATOMIC_EXCHANGE, &entry[0], stamp);
    bool is_harmless = is_atomic(write & stamp) || (DETAIL(stamp) && DETAIL(stamp) == DETAIL(write));
    if (disorder(write, stamp, width) && !is_harmless)
        return FOUND(CHECK_RACE_WITH_WRITE, write);
    return disorder(read, stamp, width) || earlier_readers(read, stamp) ? FOUND(CHECK_RACE_WITH_READ, read)
                                                                        : 0;
}

/* This too touches no primitive, once its atomics are lowered. */
static __attribute__((noinline)) ulong watch(local ulong *shadow, uint first, uint last, ulong stamp,
                                             uint access, uint width)
{
    ulong found = 0;
    for (uint index = first; index <= last; index++) {
        local ulong *entry = shadow + 2 * index;
        bool is_unset = (access & (CHECK_READS | CHECK_IS_COPY)) == CHECK_READS && !entry[0];
        ulong race =
            access & CHECK_WRITES ? watch_write(entry, stamp, width) : watch_read(entry, stamp, width);
        found = is_unset ? CHECK_UNINITIALIZED : race ? race : found;
    }
    return found;
}

/* `place` is that of the object among the watched bytes, and negative if it is not local. `value` is 0 if it
 * is not known, and otherwise the same for equal values. */
void __weft_check_local(const struct state *state, site_t site, constant char *name, ulong offset, ulong size,
                        long place, ulong length, uint access, uint line, ulong value, uint finds_races)
{
    if (!state->report || place < 0 || !length)
        return;
    ulong hash = value ? (value * 0x9E3779B97F4A7C15UL >> (64 - STAMP_LINE)) | 1 : 0;
    ulong epoch = state->epoch < EPOCH_LIMIT ? state->epoch : EPOCH_LIMIT;
    ulong stamp = epoch << STAMP_EPOCH | (ulong)state->sub_epoch << STAMP_SUB_EPOCH |
                  local_linear_id() << STAMP_WORK_ITEM |
                  (ulong)((access & CHECK_IS_ATOMIC) != 0) << STAMP_IS_ATOMIC |
                  (line > STAMP_LARGEST(STAMP_LINE, STAMP_IS_ATOMIC) ? 0 : line) << STAMP_LINE | hash;
    uint start = place + offset, shift = state->granule_shift;
    ulong found = watch(state->shadow, start >> shift, (start + (uint)length - 1) >> shift, stamp, access,
                        __weft_sub_group_width());
    if (found == CHECK_UNINITIALIZED || (found && finds_races && epoch < EPOCH_LIMIT))
        __weft_check_report(state, site, DETAIL(found), name, offset, size, found);
}
