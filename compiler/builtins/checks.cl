/* The run-time half of the checks that compiler/checks adds to kernels. It reports faults, and keeps the
 * shadow memory that records a group's barriers and its accesses to local memory.
 *
 * An epoch is the time between two barriers of the group, and a sub-epoch that between two barriers of a
 * sub-group. A stamp records an access: its epoch, sub-epoch, work-item and source line. */
#include "compiler/builtins/groups/launch.h"
#include "compiler/abi/check_abi.h"

#define SUB_EPOCH_LIMIT STAMP_LARGEST(STAMP_SUB_EPOCH, STAMP_EPOCH)
#define EPOCH_LIMIT STAMP_LARGEST(STAMP_EPOCH, STAMP_END)

/* The state of one work-item. It must fit the 64 bytes that pass_add_checks allocates for it. */
struct state {
    global struct check_report *report;
    local ulong *arrivals, *shadow;
    uint granule_shift; /* log2 of the number of bytes that one shadow entry covers */
    uint epoch, sub_epoch;
};

_Static_assert(sizeof(struct state) <= 64, "the state must fit its allocation");

typedef constant struct check_site *site_t;

/* ---- Reporting ---- */

/* write_record calls no primitive, so it need not be inlined, and a kernel has one copy of it. */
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

void __weft_check_start_group(struct state *state, local ulong *memory, ulong shadowed_size,
                              uint granule_shift)
{
    state->arrivals = memory;
    state->shadow = memory + 2 * group_size();
    state->granule_shift = granule_shift;
    state->epoch = 1;
    state->sub_epoch = 0;

    ulong words = state->report ? 2 * (group_size() + (shadowed_size >> granule_shift)) : 0;
    for (ulong first = 0; first < words; first += group_size())
        if (first + local_linear_id() < words)
            memory[first + local_linear_id()] = 0;
    __weft_barrier();
}

/* Each work-item records its arrival and checks that of its neighbour: if only some reach the barrier, one
 * of them finds a mismatch. The neighbour may already be at the next barrier, so consecutive barriers use
 * different arrays. */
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

/* The detail field of a write's stamp is a hash of the value, or 0. That of a read's stamp says which
 * other work-items read earlier in the epoch: some of the same sub-group in the same sub-epoch, or some of
 * other sub-groups. */
enum { SAME_SUB_GROUP = 1, OTHER_SUB_GROUP = 2 };

/* record_access reports a race as the stamp of the other access, with the fault in its detail field. */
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

/* Returns 0 if two accesses are ordered. Otherwise it tells whether they come from the same sub-group. */
HELPER uint conflict(ulong a, ulong b, uint width)
{
    uint id_difference = STAMP_GET(a ^ b, STAMP_WORK_ITEM, STAMP_SUB_EPOCH);
    if (id_difference >= width)
        return share_epoch(a, b) ? OTHER_SUB_GROUP : 0;
    return id_difference && share_sub_epoch(a, b) ? SAME_SUB_GROUP : 0;
}

HELPER uint earlier_readers(ulong read, ulong now)
{
    return read & ((share_epoch(read, now) ? OTHER_SUB_GROUP : 0) |
                   (share_sub_epoch(read, now) ? SAME_SUB_GROUP : 0));
}

HELPER bool is_atomic(ulong stamp)
{
    return stamp >> STAMP_IS_ATOMIC & 1;
}

/* Shadow entries are updated atomically, because several lanes of a vector may access the same entry. */
HELPER ulong update(enum atomic_operation operation, local ulong *word, ulong stamp)
{
    return __weft_atomic_ulong(operation, word, stamp, 0, memory_order_relaxed, memory_scope_work_group);
}

HELPER ulong record_read(local ulong *entry, ulong stamp, uint width)
{
    ulong write = entry[0];
    if (!is_atomic(stamp)) {
        ulong read = update(ATOMIC_EXCHANGE, &entry[1], stamp);
        update(ATOMIC_OR, &entry[1], conflict(read, stamp, width) | earlier_readers(read, stamp));
    }
    return conflict(write, stamp, width) && !is_atomic(write & stamp) ? FOUND(CHECK_RACE_WITH_WRITE, write)
                                                                      : 0;
}

/* Writes of the same value do not race. An atomic write does not replace the stamp of a plain write of the
 * same epoch, so that later accesses are still compared with the plain one. */
HELPER ulong record_write(local ulong *entry, ulong stamp, uint width)
{
    ulong write = entry[0], read = entry[1];
    if (!is_atomic(stamp) || is_atomic(write) || !share_epoch(write, stamp))
        write = update(ATOMIC_EXCHANGE, &entry[0], stamp);
    bool is_harmless = is_atomic(write & stamp) || (DETAIL(stamp) && DETAIL(stamp) == DETAIL(write));
    if (conflict(write, stamp, width) && !is_harmless)
        return FOUND(CHECK_RACE_WITH_WRITE, write);
    return conflict(read, stamp, width) || earlier_readers(read, stamp) ? FOUND(CHECK_RACE_WITH_READ, read)
                                                                        : 0;
}

/* record_access calls no primitive once its atomics are lowered, so a kernel has one copy of it. */
static __attribute__((noinline)) ulong record_access(local ulong *shadow, uint first, uint last, ulong stamp,
                                                     uint access, uint width)
{
    ulong found = 0;
    for (uint index = first; index <= last; index++) {
        local ulong *entry = shadow + 2 * index;
        bool is_unset = (access & (CHECK_READS | CHECK_IS_COPY)) == CHECK_READS && !entry[0];
        ulong race =
            access & CHECK_WRITES ? record_write(entry, stamp, width) : record_read(entry, stamp, width);
        found = is_unset ? CHECK_UNINITIALIZED : race ? race : found;
    }
    return found;
}

/* Checks one access to local memory. `place` is the offset of the object among the shadowed bytes, or
 * negative if the object is not local. `value` is a hash of the stored value, or 0 if that is unknown. */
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
    ulong found = record_access(state->shadow, start >> shift, (start + (uint)length - 1) >> shift, stamp,
                                access, __weft_sub_group_width());
    if (found == CHECK_UNINITIALIZED || (found && finds_races && epoch < EPOCH_LIMIT))
        __weft_check_report(state, site, DETAIL(found), name, offset, size, found);
}
