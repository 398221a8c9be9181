/* Loads the CUDA driver at run time, checks its version and finds its functions. */
#include "devices/cuda/driver.h"

#include "base/log.h"
#include "base/os.h"

/* CUDA 12.2 is the first release with long-term support whose kernels take more than 4 KiB of arguments. */
enum { OLDEST_RELEASE = 12020, OLDEST_DRIVER = 535 };

struct cuda_driver cu;

const char *driver_error_text(cu_result result)
{
    const char *text = NULL;
    if (result == CU_NO_HOST_MEMORY)
        return "out of host memory";
    return cu.error_text(result, &text) == CU_SUCCESS ? text : "unknown error";
}

/* Returns the name of a function that the driver lacks, or NULL. */
static const char *find_functions(void *library)
{
#define ENTRY(name, symbol, parameters) {#symbol, (void **)&cu.name},
    static const struct {
        const char *symbol;
        void **function;
    } entries[] = {CUDA_FUNCTIONS(ENTRY)};
#undef ENTRY
    const char *missing = NULL;
    for (size_t i = 0; i < COUNT_OF(entries); i++) {
        *entries[i].function = os_library_symbol(library, entries[i].symbol);
        if (!*entries[i].function)
            missing = entries[i].symbol;
    }
    return missing;
}

bool driver_load(struct bytes *unavailable_reasons)
{
    void *library = os_library_open("libcuda.so.1", LIBRARY_BIND_LAZILY);
    if (!library) {
        log_and_keep(
            unavailable_reasons, LOG_INFO,
            "no GPU: the NVIDIA driver is not installed (%s); for an NVIDIA GPU, install driver %d or later",
            os_library_error(), OLDEST_DRIVER);
        return false;
    }
    const char *missing = find_functions(library);
    if (cu.version && cu.version(&cu.release) == CU_SUCCESS && cu.release < OLDEST_RELEASE) {
        log_and_keep(unavailable_reasons, LOG_ERROR,
                     "no GPU: the NVIDIA driver is too old: it has CUDA %d.%d; install driver %d or later",
                     cu.release / 1000, cu.release % 1000 / 10, OLDEST_DRIVER);
        return false;
    }
    if (missing) {
        log_and_keep(unavailable_reasons, LOG_ERROR,
                     "no GPU: libcuda.so.1 lacks %s; reinstall the NVIDIA driver", missing);
        return false;
    }
    cu_result result = cu.start(0);
    if (result)
        log_and_keep(unavailable_reasons, result == CU_NO_DEVICE ? LOG_INFO : LOG_ERROR,
                     "no GPU: the NVIDIA driver says: %s; check `nvidia-smi` and CUDA_VISIBLE_DEVICES",
                     driver_error_text(result));
    return result == CU_SUCCESS;
}
