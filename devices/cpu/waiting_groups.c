/* Keeps a thread busy while a group waits. Generated code suspends a group that has spun for a while, and the
 * thread starts its next groups in other workspaces. In a chain of groups, or a single-pass scan, those do
 * the work that comes before their own wait.
 *
 * Groups start in ascending order, and every suspended group is resumed in each round. So the lowest
 * unfinished group of a launch always gets to run, as it would without suspension. */
#include "devices/cpu/waiting_groups.h"

#include "base/arch.h"
#include "base/thread.h"

#include <sched.h>

enum { YIELD_AFTER_NANOSECONDS = 20000 };

/* The time for which a thread has neither started nor finished a group. */
struct stall {
    uint64_t since, yield_after;
};

/* The group that is awaited may belong to a thread that needs this processor. The suspended groups may also
 * be doing useful work, so the thread yields ever more rarely. */
static void back_off(struct stall *stall)
{
    uint64_t now = clock_now();
    if (!stall->since)
        *stall = (struct stall){now, YIELD_AFTER_NANOSECONDS};
    if (now - stall->since > stall->yield_after) {
        stall->yield_after *= 2;
        sched_yield();
    }
    arch_spin_pause();
}

/* Resumes each suspended group once, the oldest first. Moves the workspaces of those that are suspended again
 * to the front, and returns their number. */
static unsigned resume_all(cpu_entry *entry, const void *block, struct cpu_workspace *workspaces,
                           unsigned suspended)
{
    unsigned kept = 0;
    for (unsigned i = 0; i < suspended; i++) {
        struct cpu_workspace workspace = workspaces[i];
        entry(block, &workspace, workspace.suspended - 1, workspace.suspended);
        workspaces[i] = workspaces[kept];
        workspaces[kept] = workspace;
        kept += workspace.suspended != 0;
    }
    return kept;
}

void cpu_run_waiting_groups(cpu_entry *entry, const void *block, struct cpu_workspace *workspaces,
                            unsigned count, uint64_t first, uint64_t end)
{
    struct stall stall = {0};
    for (unsigned suspended = 0; first < end || suspended;) {
        if (first < end && suspended < count) {
            struct cpu_workspace *workspace = &workspaces[suspended];
            entry(block, workspace, first, end);
            first = workspace->suspended ? workspace->suspended : end;
            suspended += workspace->suspended != 0;
            stall = (struct stall){0};
        } else {
            back_off(&stall);
        }
        suspended = resume_all(entry, block, workspaces, suspended);
    }
}
