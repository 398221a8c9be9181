/* Keeps LLVM's target machines for later compilations. A machine builds large tables for its processor, which
 * costs a small kernel about a twelfth of its compilation. It belongs to no context, but serves one thread at
 * a time, so there are as many as there have been compilations at once. That of an abandoned job is leaked.
 */
#include "compiler/targets/cpu/target_machine.h"

#include "base/mutex.h"

#include <stdlib.h>
#include <string.h>

struct kept_machine {
    struct kept_machine *next;
    LLVMTargetMachineRef machine;
    bool is_taken;
    char key[];
};

/* Guards the list. Only compile threads take it, so a fork never finds it held (see pipeline/fork.c). */
static struct mutex lock = MUTEX_INITIALIZER(LOCK_TARGET_MACHINES);
static struct kept_machine *machines;

static LLVMTargetMachineRef take_kept(const char *key)
{
    mutex_lock(&lock);
    struct kept_machine *kept = machines;
    while (kept && (kept->is_taken || strcmp(kept->key, key) != 0))
        kept = kept->next;
    if (kept)
        kept->is_taken = true;
    mutex_unlock(&lock);
    return kept ? kept->machine : NULL;
}

/* Without memory for its entry, a machine is disposed of when it is returned. */
static void keep(LLVMTargetMachineRef machine, const char *key)
{
    size_t key_size = strlen(key) + 1;
    struct kept_machine *kept = malloc(sizeof *kept + key_size);
    if (!kept)
        return;
    memcpy(kept->key, key, key_size);
    kept->machine = machine;
    kept->is_taken = true;
    mutex_lock(&lock);
    kept->next = machines;
    machines = kept;
    mutex_unlock(&lock);
}

void target_machine_take(struct job *job, const struct cpu_isa *isa, LLVMCodeGenOptLevel level)
{
    const char *processor = isa->baseline_processor ? isa->baseline_processor : job->target->processor;
    const char *features = isa->baseline_processor ? "" : job->target->processor_features;
    const char *key = arena_print(&job->arena, "%s %s %s %d", isa->triple, processor, features, level);
    job->machine = take_kept(key);
    if (job->machine)
        return;
    job->machine = LLVMCreateTargetMachine(LLVMGetTargetFromName(isa->llvm_name), isa->triple, processor,
                                           features, level, LLVMRelocPIC, LLVMCodeModelSmall);
    LLVMSetTargetMachineAsmVerbosity(job->machine, false);
    /* Some back ends would use another instruction selector, with gaps of its own, when not optimising. */
    LLVMSetTargetMachineGlobalISel(job->machine, false);
    keep(job->machine, key);
}

void target_machine_return(struct job *job)
{
    mutex_lock(&lock);
    struct kept_machine *kept = machines;
    while (kept && kept->machine != job->machine)
        kept = kept->next;
    if (kept)
        kept->is_taken = false;
    mutex_unlock(&lock);
    if (!kept)
        LLVMDisposeTargetMachine(job->machine);
    job->machine = NULL;
}
