/* What the CPU targets share: one way from portable IR to an object file, and the JIT's check of it. */
#pragma once

#include "compiler/simd/simd.h"

/* What cpu_generate needs to know of an instruction set. */
struct cpu_isa {
    const char *triple;
    const char *llvm_name; /* of the back end, as in -march */
    /* Describes the processor's vector unit to the vectoriser. */
    struct simd_machine (*describe_machine)(const struct compiler_target *target);
    /* Runs on the finished IR. Lowers the elementwise primitives, and works around faults of the back end. */
    void (*lower)(struct job *job);
    /* If not NULL, LLVM is given this processor, and `lower` describes the real one in attributes. */
    const char *baseline_processor;
};

/* The body of a CPU's target_class.generate. */
bool cpu_generate(struct job *job, const struct cpu_isa *isa);

/* A CPU's target_class.check_code: links the code and unloads it again. */
enum compiler_status cpu_check_code(const struct compiler_target *target, const struct kernel_code *code,
                                    const char *kernel_name, struct bytes *log);
