/* Recognises ocl-icd 2.3.3 by the version string in its file. The loader cannot be asked, because it is still
 * starting, and Khronos's loader deadlocks if it is called then. A false match is harmless: that loader then
 * calls Weft as under cl_khr_icd 1.0. */
#include "icd/loader_workaround.h"

#include "base/file.h"
#include "base/os.h"

#include <string.h>

enum { MAX_LOADER_SIZE = 4 << 20 };

bool loader_moves_dispatch_data(const void *address)
{
    static const char version[] = {0, '2', '.', '3', '.', '3', 0}; /* The first NUL rules out GLIBC_2.3.3. */
    struct bytes contents = {0};
    struct stat status;

    file_read(os_library_path(address), MAX_LOADER_SIZE, &contents, &status);
    bool is_affected = contents.size && memmem(contents.data, contents.size, version, sizeof version);
    bytes_free(&contents);
    return is_affected;
}
