/* A race in joining a team that is too rare to meet through the API. A fault inside an atomic operation
 * brings it about, which ThreadSanitizer cannot follow. */
#include "support/support.h"

#include "devices/cpu/threads/team.h"

#include <signal.h>
#include <sys/mman.h>

static struct team *team;

static void open_team(bool needs_worker)
{
    static struct share shares[2];
    static struct device_op op;
    *task_of(&op) = (struct task){.units = COUNT_OF(shares), .needs_worker = needs_worker};
    team->shares = shares;
    if (team_reserve(team))
        team_open(team, &op, 0, COUNT_OF(shares), 0);
}

static void pass_team_to_work_for_workers(int number)
{
    (void)number;
    mprotect(team, sizeof *team, PROT_READ | PROT_WRITE);
    if (team_leave(team, true))
        team_disband(team);
    open_team(true);
}

/* The team is read-only, so a fault comes between the guest's look at it and its joining. */
static void guest_never_joins_work_that_needs_a_worker(void **state)
{
    (void)state;
    team = mmap(NULL, sizeof *team, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    open_team(false);
    struct sigaction usual;
    sigaction(SIGSEGV, &(struct sigaction){.sa_handler = pass_team_to_work_for_workers}, &usual);
    mprotect(team, sizeof *team, PROT_READ);
    bool has_joined = team_join(team, false);
    sigaction(SIGSEGV, &usual, NULL);
    assert_false(has_joined);
    assert_true(team_join(team, true));
    munmap(team, sizeof *team);
}

int main(int argc, char **argv)
{
    return RUN_TESTS(argc, argv, ON_HOST(guest_never_joins_work_that_needs_a_worker));
}
