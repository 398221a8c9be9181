/* Turns PTX into functions that can be launched. */
#pragma once

#include "devices/cuda/gpu.h"
#include "devices/variants/variants.h"

struct loaded_function {
    cu_module module;
    cu_function function;
};

/* What variant->code points to. */
struct code {
    struct loaded_function usual;
    uint32_t max_threads, best_threads; /* per block; the latter keeps a multiprocessor fullest */
    uint32_t stack_size;
    struct bytes ptx;               /* kept if max_threads is below the device's */
    struct loaded_function crowded; /* with few enough registers for any block; made on first use */
};

/* Loads the entry KERNEL_ENTRY_NAME. Machine code comes from the disk cache where it can. `max_registers` may
 * be 0. The assembler's complaints go to the log. */
cu_result code_load_ptx(struct gpu *gpu, const struct bytes *ptx, unsigned max_registers,
                        struct loaded_function *loaded, struct bytes *log);

/* The function to launch in blocks of `threads`, with leave to use that much shared memory. */
cu_result code_function(struct gpu *gpu, const struct variant *variant, uint32_t threads,
                        uint32_t dynamic_shared, cu_function *function);

enum device_status code_load(struct device *device, const struct kernel_description *kernel,
                             struct variant *variant, const struct kernel_code *generated, struct bytes *log);
void code_unload(struct device *device, struct variant *variant);

/* As `explain` in struct device_functions. */
enum device_status code_explain(struct device *device, struct explain_query query,
                                struct explanation *explanation, struct code_resources *resources,
                                struct bytes *log);
