/* Finds the target whose code this process can run. */
#include "compiler/targets/cpu/cpu.h"

#include "base/assert.h"

void cpu_describe_host(struct compiler_target *target)
{
    target->isa = NULL;
    for (const struct target_class *const *isa = target_classes; *isa && !target->isa; isa++)
        if ((*isa)->describe_host)
            target->isa = *isa;
    WEFT_ASSERT(target->isa);
    target->isa->describe_host(target); /* NOLINT(clang-analyzer-core.NullDereference) */
}
