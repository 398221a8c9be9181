/* The compiler's public face for the CPU back end: the host's description, the JIT, and how its code is
 * called. */
#pragma once

#include "compiler/compiler.h"

/* What one worker lends to the groups that it runs. Both areas are 128-byte aligned, and may be read up to
 * CPU_WORKSPACE_SLACK bytes past their ends. */
struct cpu_workspace {
    char *local; /* static, then dynamic local memory */
    uint64_t local_size;
    char *state; /* private memory that is large or lives across barriers */
    uint64_t state_size;
};

enum { CPU_WORKSPACE_SLACK = 4096 };

/* Runs the groups [first, end) of the piece in `block`, counted with dimension 0 fastest. first < end. */
typedef void cpu_entry(const void *block, const struct cpu_workspace *workspace, uint64_t first,
                       uint64_t end);

static inline uint64_t cpu_state_size(const struct code_facts *facts, const uint32_t local_size[3])
{
    uint64_t rows = (uint64_t)local_size[1] * local_size[2];
    uint64_t vectors = facts->linear_lanes ? divide_up(local_size[0] * rows, facts->width)
                                           : divide_up(local_size[0], facts->width) * rows;
    return facts->state_size + vectors * facts->state_size_per_vector;
}

/* Fills in the processor, vector_bits, sub_group_size and has_fma for this host. */
void cpu_describe_host(struct compiler_target *target);

struct jit_code;

/* Makes generated code callable. `name` is what profilers show. */
enum compiler_status jit_load(const struct compiler_target *target, const struct kernel_code *code,
                              const char *name, struct jit_code **loaded, struct bytes *log);
cpu_entry *jit_entry(const struct jit_code *code);
void jit_unload(struct jit_code *code);
