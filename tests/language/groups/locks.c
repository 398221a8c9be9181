/* Tests work-items that wait for each other, in many forms of loop. Each form runs in a kernel without
 * sub-groups, and in one whose lanes must reconverge for a sub-group function afterwards. */
#include "support/support.h"

enum { GROUP_SIZE = 40, ITEMS = 2 * GROUP_SIZE, COUNT_AT = 4, RESULTS_AT = 8 };

static const char helpers[] =
    "#define HELPER __attribute__((noinline))\n"
    "#define FENCE atomic_work_item_fence(CLK_GLOBAL_MEM_FENCE, memory_order_seq_cst, memory_scope_device)\n"
    "#define COUNT (FENCE, w[4]++, FENCE)\n"
    "typedef volatile global int *words;\n" SOURCE(
        HELPER bool try_lock(words w) { return !atomic_cmpxchg(w, 0, 1); } HELPER void try_into(words w,
                                                                                                int *won) {
            if (!atomic_xchg(w, 1))
                *won = 1;
        } HELPER void lock(words w) {
            while (atomic_xchg(w, 1))
                ;
        } HELPER void lock_both(words w) {
            lock(w);
            lock(w + 1);
        } HELPER void unlock(words w) { atomic_xchg(w, 0); });

/* Checks one form of lock. `body` must run the macro COUNT `times` times in each work-item. It may use w[0]
 * to w[3], and `turn`, which starts at 0. */
static void check_form(struct fixture *fixture, const char *body, int times, const char *options)
{
    static const char *const endings[] = {"id", "id + sub_group_reduce_add(1) - get_sub_group_size()"};
    for (size_t i = 0; i < COUNT_OF(endings); i++) {
        const char *source =
            format_text(fixture,
                        "%s kernel void k(words w, int zero) { volatile local int turn;"
                        " int id = get_global_id(0), me = get_local_id(0), last = get_local_size(0) - 1;"
                        " if (me == 0) turn = 0; barrier(CLK_LOCAL_MEM_FENCE); { %s } w[8 + id] = %s; }",
                        helpers, body, endings[i]);
        cl_kernel kernel = build_kernel(fixture, source, format_text(fixture, "-cl-std=CL3.0 %s", options));
        cl_mem words = make_buffer(fixture, (RESULTS_AT + ITEMS) * sizeof(cl_int), NULL);
        RUN_KERNEL(fixture, kernel, RANGE(ITEMS, GROUP_SIZE), ARG(words), ARG(0));
        const cl_int *result = read_buffer(fixture, words);
        assert_int_equal(result[COUNT_AT], times * ITEMS);
        for (int id = 0; id < ITEMS; id++)
            assert_int_equal(result[RESULTS_AT + id], id);
    }
}

static void check_forms(struct fixture *fixture, const char *const *bodies)
{
    for (; *bodies; bodies++)
        check_form(fixture, *bodies, 1, "");
}

static void lock_is_released_after_its_loop(void **state)
{
    check_forms(
        *state,
        STRINGS("while (atomic_cmpxchg(w, 0, 1)); COUNT; atomic_xchg(w, 0);",
                "while (atomic_or(w, 2) & 2); COUNT; atomic_and(w, ~2);",
                "int seen; do seen = w[0] & ~4; while (atomic_cmpxchg(w, seen, seen | 4) != seen);"
                "COUNT; atomic_sub(w, 4);",
                "for (;;) { int seen = w[0]; if (!seen && atomic_cmpxchg(w, seen, 1) == seen) break; }"
                "COUNT; atomic_xchg(w, 0);",
                "int ticket = atomic_inc(w); while (w[1] < ticket); COUNT; atomic_inc(w + 1);",
                "int slot = id & 1; while (atomic_xchg(w + slot, 1)) slot ^= 1;"
                "atomic_inc(w + 4); atomic_xchg(w + slot, 0);"));
}

static void lock_is_released_inside_its_loop(void **state)
{
    check_forms(
        *state,
        STRINGS("for (int left = 1; left;) if (!atomic_xchg(w, 1)) { COUNT; atomic_xchg(w, 0); left--; }",
                "for (bool had = false; !had;) if (!atomic_add(w, 1)) { COUNT; atomic_xchg(w, 0); had = "
                "true; }"));
}

/* Two groups that count one semaphore up and down could keep each other out for ever, so each has its own. */
static void semaphore_is_taken_by_counting(void **state)
{
    check_forms(
        *state,
        STRINGS("while (atomic_inc(&turn)) atomic_dec(&turn); lock(w); COUNT; unlock(w);"
                "atomic_dec(&turn);",
                "while (atomic_dec(&turn) < 0) atomic_inc(&turn); atomic_inc(w + 4); atomic_inc(&turn);"));
}

static void locks_are_taken_in_functions(void **state)
{
    static const char nested[] = "lock_both(w); COUNT; unlock(w + 1); unlock(w);";
    check_forms(*state, STRINGS(nested, "while (!try_lock(w)); COUNT; unlock(w);",
                                "int won = 0; while (!won) try_into(w, &won); COUNT; unlock(w);"));
    check_form(*state, nested, 1, "-g");
    check_form(*state, nested, 1, "-cl-opt-disable");
}

static void lock_is_taken_in_an_outer_loop(void **state)
{
    check_form(*state, "for (int i = zero; i < 3; i++) { lock(w); COUNT; unlock(w); }", 3, "");
    check_form(*state,
               "for (int i = zero; i < 3; i++) { lock(w); COUNT; unlock(w); barrier(CLK_GLOBAL_MEM_FENCE);"
               "id += sub_group_reduce_add(1) - get_sub_group_size(); }",
               3, "");
}

/* The work-items of a group take turns, from the last to the first. */
static void work_items_wait_for_later_ones(void **state)
{
    static const char *const waits[] = {
        "while (turn != last - me);",
        "while (atomic_add(&turn, zero) != last - me);",
        "for (long i = 0; i < 1L << 60 && turn != last - me; i++);",
        "int seen[2] = {-1, -1}; while (seen[zero] != last - me) seen[zero * me] = turn;",
        "if (me & 1) goto look; again: atomic_inc(w); look: if (turn != last - me) goto again;",
        "if (me & 1) while (turn < last - me); else while (atomic_or(&turn, 0) != last - me);",
    };
    for (size_t i = 0; i < COUNT_OF(waits); i++)
        check_form(*state, format_text(*state, "%s atomic_inc(w + 4); atomic_inc(&turn);", waits[i]), 1, "");
}

/* The work-item whose turn it is must get the lock, although the others keep taking it. */
static void work_items_wait_under_a_lock(void **state)
{
    static const char *const waits[] = {
        "for (int mine = 0; !mine; unlock(w)) { lock(w); FENCE; mine = *(local int *)&turn == last - me; }",
        "for (;;) if (try_lock(w)) { bool mine = turn == last - me; atomic_and(w, 0); if (mine) break; }",
        "for (int mine = 0; !mine; *w = 0) { while (atomic_or(w, 2) & 2); mine = turn == last - me; FENCE; }",
    };
    for (size_t i = 0; i < COUNT_OF(waits); i++)
        check_form(*state, format_text(*state, "%s atomic_inc(w + 4); atomic_inc(&turn);", waits[i]), 1, "");
}

/* The lanes leave the contended loop far apart, and all of them take the branch or loop that follows. */
static void lanes_meet_behind_a_branch_after_contention(void **state)
{
    static const char *const uses[] = {
        "if (!zero) id += sub_group_non_uniform_reduce_add(1) - get_sub_group_size();",
        "if (w[1] == zero) id = sub_group_shuffle(id, 0) + get_sub_group_local_id();",
        "for (int i = zero; i < 2; i++) id += popcount(sub_group_ballot(1).x) - get_sub_group_size();",
    };
    static const char contend[] = "for (int i = zero, old; i < 7; i++) do old = atomic_or(w + 4, 0);"
                                  "while (atomic_cmpxchg(w + 4, old, old + 1) != old);";
    for (size_t i = 0; i < COUNT_OF(uses); i++)
        check_form(*state, format_text(*state, "%s %s", contend, uses[i]), 7, "");
}

static void lock_is_released_on_two_ways(void **state)
{
    check_forms(*state, STRINGS("lock(w); COUNT; if (id % 3) { atomic_and(w, 0); }"
                                "else { unlock(w); id += sub_group_non_uniform_reduce_max(id % 3); }"));
}

static void spin_loop_has_sub_group_functions(void **state)
{
    check_forms(*state, STRINGS("for (bool done = false; !sub_group_all(done);)"
                                "if (!done && try_lock(w)) { COUNT; unlock(w); done = true; }",
                                "for (bool done = false; !done;) if (try_lock(w)) { int holders = "
                                "sub_group_non_uniform_reduce_add(1);"
                                "FENCE; w[4] += holders; FENCE; unlock(w); done = true; }"));
}

/* Programs that are written for a GPU may rely on its lanes staying together. This loop polls volatile
 * memory, and in each round every 8 work-items rotate their values, with nothing but fences in between. */
static void polling_lanes_stay_in_lockstep(void **state)
{
    enum { LANES = 8, COUNT = 8 * LANES, ROUNDS = 21 };
    struct fixture *fixture = *state;
    cl_kernel kernel = build_kernel(fixture, SOURCE(kernel void k(global int *out, int rounds) {
                                        volatile local int done[64];
                                        local int values[64];
                                        int me = get_local_id(0), first = me / 8 * 8;
                                        done[me] = 0;
                                        values[me] = me;
                                        mem_fence(CLK_LOCAL_MEM_FENCE);
                                        while (done[first + 7] < rounds) {
                                            int next = values[first + (me + 1) % 8];
                                            mem_fence(CLK_LOCAL_MEM_FENCE);
                                            values[me] = next;
                                            done[me]++;
                                            mem_fence(CLK_LOCAL_MEM_FENCE);
                                        }
                                        out[me] = values[me];
                                    }),
                                    NULL);
    cl_mem out = make_buffer(fixture, COUNT * sizeof(cl_int), NULL);
    RUN_KERNEL(fixture, kernel, RANGE(COUNT, COUNT), ARG(out), ARG((cl_int)ROUNDS));
    cl_int expected[COUNT];
    for (int i = 0; i < COUNT; i++)
        expected[i] = i / LANES * LANES + (i + ROUNDS) % LANES;
    assert_buffer(fixture, out, expected, COUNT);
}

/* This needs no progress between sub-groups. The last lane must get the lock first, and the first lane last.
 */
static void lanes_wait_for_each_other_under_a_lock(void **state)
{
    struct fixture *fixture = *state;
    cl_kernel kernel =
        build_kernel(fixture, SOURCE(kernel void k(volatile global int *lock, volatile global int *order) {
                         for (bool is_done = false; !is_done; atomic_xchg(lock, 0)) {
                             while (atomic_xchg(lock, 1))
                                 ;
                             is_done = order[0] == 7 - get_local_id(0);
                             if (is_done)
                                 order[++order[0]] = get_local_id(0);
                             mem_fence(CLK_GLOBAL_MEM_FENCE);
                         }
                     }),
                     NULL);
    cl_mem lock = make_buffer(fixture, sizeof(cl_int), NULL),
           order = make_buffer(fixture, 9 * sizeof(cl_int), NULL);
    RUN_KERNEL(fixture, kernel, RANGE(8, 8), ARG(lock), ARG(order));
    assert_buffer(fixture, order, ((cl_int[]){8, 7, 6, 5, 4, 3, 2, 1, 0}), 9);
}

int main(int argc, char **argv)
{
    return RUN_TESTS(
        argc, argv, ON_EACH_DEVICE(lock_is_released_after_its_loop),
        ON_EACH_DEVICE(lock_is_released_inside_its_loop), ON_EACH_DEVICE(semaphore_is_taken_by_counting),
        ON_EACH_DEVICE(locks_are_taken_in_functions), ON_EACH_DEVICE(lock_is_taken_in_an_outer_loop),
        ON_EACH_DEVICE_WITH(work_items_wait_for_later_ones, NEEDS_FORWARD_PROGRESS),
        ON_EACH_DEVICE_WITH(work_items_wait_under_a_lock, NEEDS_FORWARD_PROGRESS),
        ON_EACH_DEVICE(lanes_meet_behind_a_branch_after_contention),
        ON_EACH_DEVICE(lock_is_released_on_two_ways), ON_EACH_DEVICE(spin_loop_has_sub_group_functions),
        ON_GPU_WITH(polling_lanes_stay_in_lockstep, NEEDS_VULKAN),
        ON_GPU_WITH(lanes_wait_for_each_other_under_a_lock, NEEDS_VULKAN));
}
