/* The pipe functions, under the names that Clang calls. Clang appends the size and the alignment of a
 * packet to the arguments of each. */
#include "compiler/builtins/overloads.h"
#include "compiler/abi/pipe_layout.h"

typedef global struct pipe_header *pipe_pointer;

/* A reservation is a pointer whose integer value is count << 32 | first slot. */
#define NO_RESERVATION ((void *)ULONG_MAX)
#define PACKET uint size, __attribute__((unused)) uint alignment
#define ANY_PACKET __attribute__((unused)) uint size, __attribute__((unused)) uint alignment
#define LOAD(pointer) __atomic_load_n(pointer, __ATOMIC_ACQUIRE)

HELPER ulong advance(pipe_pointer ring, ulong position, uint count)
{
    ulong slot = (ulong)(uint)position + count;
    return slot < ring->capacity ? position + count : ((position >> 32) + 1) << 32 | (slot - ring->capacity);
}

HELPER bool slots_are_ready(pipe_pointer ring, ulong position, uint count, bool for_reading)
{
    for (uint i = 0; i < count; i++) {
        ulong slot = advance(ring, position, i);
        if (LOAD(&ring->states[(uint)slot]) != 2 * (uint)(slot >> 32) + for_reading)
            return false;
    }
    return true;
}

/* Reserves `count` slots. It is lock-free: an attempt is repeated only after another work-item has
 * succeeded. */
static void *reserve(pipe_pointer ring, uint count, bool for_reading)
{
    global ulong *cursor = for_reading ? &ring->read_position : &ring->write_position;
    if (count == 0 || count > ring->capacity)
        return NO_RESERVATION;
    for (;;) {
        ulong position = LOAD(cursor), expected = position;
        if (!slots_are_ready(ring, position, count, for_reading)) {
            if (LOAD(cursor) == position)
                return NO_RESERVATION;
        } else if (__atomic_compare_exchange_n(cursor, &expected, advance(ring, position, count), false,
                                               __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE)) {
            return (void *)((ulong)count << 32 | (uint)position);
        }
    }
}

HELPER uint reserved_count(void *reservation)
{
    return reservation == NO_RESERVATION ? 0 : (ulong)reservation >> 32;
}

HELPER uint reserved_slot(pipe_pointer ring, void *reservation, uint index)
{
    return (uint)advance(ring, (uint)(ulong)reservation, index);
}

static void commit(pipe_pointer ring, void *reservation)
{
    for (uint i = 0; i < reserved_count(reservation); i++) {
        global uint *state = &ring->states[reserved_slot(ring, reservation, i)];
        __atomic_store_n(state, LOAD(state) + 1, __ATOMIC_RELEASE);
    }
}

HELPER global char *packet_address(pipe_pointer ring, void *reservation, uint index, uint size)
{
    return (global char *)ring + ring->packets + (ulong)reserved_slot(ring, reservation, index) * size;
}

HELPER uint packet_count(pipe_pointer ring)
{
    ulong read = LOAD(&ring->read_position), written = LOAD(&ring->write_position);
    uint laps = (uint)(written >> 32) - (uint)(read >> 32);
    return min(laps * ring->capacity + (uint)written - (uint)read, ring->capacity);
}

HELPER bool leads_work_group(void)
{
    return get_local_linear_id() == 0;
}

OVERLOAD bool is_valid_reserve_id(reserve_id_t reservation)
{
    return AS(void *, reservation) != NO_RESERVATION;
}

#define COPY_read(packet, value, size) __builtin_memcpy(value, packet, size)
#define COPY_write(packet, value, size) __builtin_memcpy(packet, value, size)

#define PIPE_END(verb, access, for_reading)                                                        \
    int __##verb##_pipe_4(pipe_pointer ring, void *reservation, uint index, void *value, PACKET)   \
    {                                                                                              \
        if (index >= reserved_count(reservation))                                                  \
            return -1;                                                                             \
        COPY_##verb(packet_address(ring, reservation, index, size), value, size);                  \
        return 0;                                                                                  \
    }                                                                                              \
    int __##verb##_pipe_2(pipe_pointer ring, void *value, PACKET)                                  \
    {                                                                                              \
        void *reservation = reserve(ring, 1, for_reading);                                         \
        int status = __##verb##_pipe_4(ring, reservation, 0, value, size, alignment);              \
        commit(ring, reservation);                                                                 \
        return status;                                                                             \
    }                                                                                              \
    void *__reserve_##verb##_pipe(pipe_pointer ring, uint count, ANY_PACKET)                       \
    {                                                                                              \
        return reserve(ring, count, for_reading);                                                  \
    }                                                                                              \
    void __commit_##verb##_pipe(pipe_pointer ring, void *reservation, ANY_PACKET)                  \
    {                                                                                              \
        commit(ring, reservation);                                                                 \
    }                                                                                              \
    void *__work_group_reserve_##verb##_pipe(pipe_pointer ring, uint count, ANY_PACKET)            \
    {                                                                                              \
        void *reservation = leads_work_group() ? reserve(ring, count, for_reading) : 0;            \
        return (void *)work_group_broadcast((ulong)reservation, 0, 0, 0);                          \
    }                                                                                              \
    void __work_group_commit_##verb##_pipe(pipe_pointer ring, void *reservation, ANY_PACKET)       \
    {                                                                                              \
        barrier(CLK_GLOBAL_MEM_FENCE);                                                             \
        if (leads_work_group())                                                                    \
            commit(ring, reservation);                                                             \
    }                                                                                              \
    void *__sub_group_reserve_##verb##_pipe(pipe_pointer ring, uint count, ANY_PACKET)             \
    {                                                                                              \
        void *reservation = get_sub_group_local_id() == 0 ? reserve(ring, count, for_reading) : 0; \
        return (void *)sub_group_broadcast((ulong)reservation, 0);                                 \
    }                                                                                              \
    void __sub_group_commit_##verb##_pipe(pipe_pointer ring, void *reservation, ANY_PACKET)        \
    {                                                                                              \
        sub_group_barrier(CLK_GLOBAL_MEM_FENCE);                                                   \
        if (get_sub_group_local_id() == 0)                                                         \
            commit(ring, reservation);                                                             \
    }                                                                                              \
    uint __get_pipe_num_packets_##access(pipe_pointer ring, ANY_PACKET)                            \
    {                                                                                              \
        return packet_count(ring);                                                                 \
    }                                                                                              \
    uint __get_pipe_max_packets_##access(pipe_pointer ring, ANY_PACKET)                            \
    {                                                                                              \
        return ring->capacity;                                                                     \
    }

PIPE_END(read, ro, true)
PIPE_END(write, wo, false)
