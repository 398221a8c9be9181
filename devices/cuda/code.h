/* Turns PTX into functions that can be launched. */
#pragma once

#include "devices/cuda/gpu.h"
#include "devices/variants/variants.h"

struct loaded_function {
    cu_module module;
    cu_function function;
};

/* The loaded code of one variant, to which variant->code points. */
struct code {
    struct loaded_function uncapped;
    cu_library library; /* Holds a candidate's uncapped function, which then has no module. */
    /* The largest block of `uncapped`, and the block that gives it the best occupancy. */
    uint32_t max_threads, best_threads;
    uint32_t stack_size, registers;
    struct bytes ptx; /* Kept only if max_threads is below the device's limit. */
    /* Assembled on first use, with few enough registers for any block. */
    struct loaded_function register_capped;
};

/* Loads the entry KERNEL_ENTRY_NAME, with machine code from the disk cache where it can. A `max_registers`
 * of 0 sets no cap. The assembler's errors go to the log. */
cu_result code_load_ptx(struct gpu *gpu, const struct bytes *ptx, unsigned max_registers,
                        struct loaded_function *loaded, struct bytes *log);

/* Loads one of the back end's own kernels into `*function`, unless that is set already. The kernel's text is
 * a printf format. It stays loaded. */
cu_result code_load_once(struct gpu *gpu, _Atomic(cu_function) *function, const char *format, ...)
    PRINTF_LIKE(3);

/* Gives the function to launch in blocks of `threads`, and raises its limit on dynamic shared memory if
 * the launch needs that. */
cu_result code_function(struct gpu *gpu, const struct variant *variant, uint32_t threads,
                        uint32_t dynamic_shared, cu_function *function);

/* These implement `load` and `unload` of struct variant_functions. */
enum device_status code_load(struct device *device, const struct kernel_description *kernel,
                             struct variant *variant, const struct kernel_code *generated, struct bytes *log);
void code_unload(struct device *device, struct variant *variant);

/* Implements `explain` of struct device_functions. */
enum device_status code_explain(struct device *device, struct explain_query query,
                                struct explanation *explanation, struct code_resources *resources,
                                struct bytes *log);
