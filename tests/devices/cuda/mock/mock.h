/* A mock of libcuda.so.1, to test the GPU back end on any machine. It copies and fills, and assembles
 * PTX if ptxas is installed, but its kernels do nothing, except that one which holds a trap faults.
 *
 * MOCK_GPUS, MOCK_RELEASE and MOCK_CAPABILITY set what it reports. MOCK_STREAM_WRITE=0 makes
 * cuStreamWriteValue32 unsupported. MOCK_KERNEL_MS is added to every measured time, and loading PTX text
 * takes MOCK_LOAD_MS. With MOCK_LATE_HANDLERS=1 the assembler registers an exit handler in every
 * call, and not only in the first. With MOCK_CONCURRENT_MANAGED=0 it is like a GPU whose managed memory the
 * host may not touch while a kernel runs, and aborts if any is allocated. */
#pragma once

#include "devices/cuda/driver.h"

/* Declares the driver's functions with the back end's own prototypes, so that the two cannot disagree. */
#define DECLARE(name, symbol, parameters) cu_result symbol parameters;
CUDA_FUNCTIONS(DECLARE)
#undef DECLARE

/* Device addresses have this bit, so that the host faults if it touches one. Some processors ignore
 * the top byte. */
#define DEVICE_BIT (UINT64_C(1) << 54)

struct cu_function {
    bool traps;
};

/* Aborts if the condition does not hold: the real driver would refuse or misbehave. */
void require(bool condition, const char *complaint);

int setting(const char *name, int fallback);

/* These two calls enclose the work of the PTX assembler, which has exit handlers of its own. */
void assembler_begin(void);
void assembler_end(void);

/* Aborts unless the thread has a context, and returns the error that any call in that context would get. */
cu_result context_state(void);
void context_fault(void);

/* A test may lower this. */
extern _Atomic size_t mock_largest_pinnable_size;

/* Tells whether the GPU can access this address. */
bool is_known_memory(uint64_t address);

/* Makes the GPU know memory that it has not allocated, until cuMemFree_v2. Returns its address. */
uint64_t add_foreign_block(void *memory, size_t size);

/* Has the stream call a function when it gets there. */
cu_result enqueue_call(cu_stream stream, void (*function)(uint32_t), uint32_t argument);
