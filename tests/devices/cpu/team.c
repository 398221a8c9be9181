/* Tests races in joining a team that are too rare to provoke through the API. Another thread's steps are run
 * before each atomic write of the joining thread in turn. */
#include "support/support.h"

#include "devices/cpu/threads/team.h"

enum { MOST_WRITES_OF_A_JOIN = 2 };

static struct team team;
static void (*interlude)(void);
static int writes_before_interlude;

void before_atomic_write(void)
{
    void (*run)(void) = interlude;
    if (!run || writes_before_interlude--)
        return;
    interlude = NULL;
    run();
}

static void open_team(bool needs_worker)
{
    static struct partition partitions[2];
    static struct device_op op;
    *task_of(&op) = (struct task){.iterations = COUNT_OF(partitions), .needs_worker = needs_worker};
    team.partitions = partitions;
    assert_true(team_acquire(&team));
    team_open(&team, &op, 0, COUNT_OF(partitions), 0);
}

static void finish_task(void)
{
    assert_true(team_leave(&team, true));
    team_release(&team);
}

static void reuse_team_for_worker_only_task(void)
{
    finish_task();
    open_team(true);
}

static bool join_with_interlude(bool is_worker, void (*run)(void), int writes)
{
    interlude = run;
    writes_before_interlude = writes;
    bool has_joined = team_join(&team, is_worker);
    assert_null(interlude);
    return has_joined;
}

static void caller_never_joins_task_that_needs_a_worker(void **state)
{
    (void)state;
    for (int writes = 0; writes < MOST_WRITES_OF_A_JOIN; writes++) {
        open_team(false);
        assert_false(join_with_interlude(false, reuse_team_for_worker_only_task, writes));
        assert_true(team_join(&team, true));
        assert_false(team_leave(&team, true));
        finish_task();
    }
}

static void late_worker_leaves_no_trace_in_the_next_task(void **state)
{
    (void)state;
    for (int writes = 0; writes < MOST_WRITES_OF_A_JOIN; writes++) {
        open_team(false);
        assert_false(join_with_interlude(true, finish_task, writes));
        open_team(false);
        finish_task();
    }
}

static void worker_that_lands_in_the_next_task_is_waited_for(void **state)
{
    (void)state;
    for (int writes = 0; writes < MOST_WRITES_OF_A_JOIN; writes++) {
        open_team(false);
        assert_true(join_with_interlude(true, reuse_team_for_worker_only_task, writes));
        assert_false(team_leave(&team, true));
        finish_task();
    }
}

static void thread_that_leaves_early_frees_its_seat(void **state)
{
    (void)state;
    open_team(false);
    assert_true(team_join(&team, false));
    assert_false(team_join(&team, true));
    assert_false(team_leave(&team, false));
    assert_false(team_leave(&team, false));
    assert_true(team_join(&team, true));
    finish_task();
}

int main(int argc, char **argv)
{
    return RUN_TESTS(argc, argv, ON_HOST(caller_never_joins_task_that_needs_a_worker),
                     ON_HOST(late_worker_leaves_no_trace_in_the_next_task),
                     ON_HOST(worker_that_lands_in_the_next_task_is_waited_for),
                     ON_HOST(thread_that_leaves_early_frees_its_seat));
}
