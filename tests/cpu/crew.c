/* A race in joining a crew that is too rare to meet through the API. A fault inside an atomic operation
 * brings it about, which ThreadSanitizer cannot follow. */
#include "support/support.h"

#include "devices/cpu/crew.h"

#include <signal.h>
#include <sys/mman.h>

static struct crew *crew;

static void open_crew(bool needs_worker)
{
    static struct share shares[2];
    static struct work work;
    *chore_of(&work) = (struct chore){.units = COUNT_OF(shares), .needs_worker = needs_worker};
    crew->shares = shares;
    if (crew_reserve(crew))
        crew_open(crew, &work, 0, COUNT_OF(shares), 0);
}

static void pass_crew_to_work_for_workers(int number)
{
    (void)number;
    mprotect(crew, sizeof *crew, PROT_READ | PROT_WRITE);
    if (crew_leave(crew, true))
        crew_disband(crew);
    open_crew(true);
}

/* The crew is read-only, so a fault comes between the guest's look at it and its joining. */
static void guest_never_joins_work_that_needs_a_worker(void **state)
{
    (void)state;
    crew = mmap(NULL, sizeof *crew, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    open_crew(false);
    struct sigaction usual;
    sigaction(SIGSEGV, &(struct sigaction){.sa_handler = pass_crew_to_work_for_workers}, &usual);
    mprotect(crew, sizeof *crew, PROT_READ);
    bool has_joined = crew_join(crew, false);
    sigaction(SIGSEGV, &usual, NULL);
    assert_false(has_joined);
    assert_true(crew_join(crew, true));
    munmap(crew, sizeof *crew);
}

int main(int argc, char **argv)
{
    return RUN_TESTS(argc, argv, ON_HOST(guest_never_joins_work_that_needs_a_worker));
}
