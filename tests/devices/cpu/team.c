/* Tests a race in joining a team that is too rare to provoke through the API. A page fault inside an atomic
 * operation forces the interleaving. */
#include "support/support.h"

#include "devices/cpu/threads/team.h"

#include <signal.h>
#include <sys/mman.h>

static struct team *team;

static void open_team(bool needs_worker)
{
    static struct partition partitions[2];
    static struct device_op op;
    *task_of(&op) = (struct task){.iterations = COUNT_OF(partitions), .needs_worker = needs_worker};
    team->partitions = partitions;
    if (team_acquire(team))
        team_open(team, &op, 0, COUNT_OF(partitions), 0);
}

static void reuse_team_for_worker_only_task(int number)
{
    (void)number;
    mprotect(team, sizeof *team, PROT_READ | PROT_WRITE);
    if (team_leave(team, true))
        team_release(team);
    open_team(true);
}

/* The team is on a read-only page, so the fault handler runs after the caller thread has read the team's
 * state and before it joins. */
static void caller_never_joins_task_that_needs_a_worker(void **state)
{
    (void)state;
    team = mmap(NULL, sizeof *team, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    open_team(false);
    struct sigaction usual;
    sigaction(SIGSEGV, &(struct sigaction){.sa_handler = reuse_team_for_worker_only_task}, &usual);
    mprotect(team, sizeof *team, PROT_READ);
    bool has_joined = team_join(team, false);
    sigaction(SIGSEGV, &usual, NULL);
    assert_false(has_joined);
    assert_true(team_join(team, true));
    munmap(team, sizeof *team);
}

int main(int argc, char **argv)
{
    return RUN_TESTS(argc, argv, ON_HOST(caller_never_joins_task_that_needs_a_worker));
}
