/* libweft_khronos.so, through which Khronos's loader reaches libweft.so under `weft run`.
 *
 * Khronos's loader takes a single library only in OCL_ICD_FILENAMES, and older releases of ocl-icd only in
 * OCL_ICD_VENDORS. Newer ones read both, and would list Weft twice. ocl-icd skips a library that does not
 * offer clGetPlatformInfo, which Khronos's loader never asks for, so this library leaves that function out.
 */
#include <CL/cl_weft.h>
#include <dlfcn.h>
#include <string.h>

void *clGetExtensionFunctionAddress(const char *func_name)
{
    void *driver = dlopen("$ORIGIN/libweft.so", RTLD_LAZY | RTLD_LOCAL);
    void *(*find)(const char *) = driver ? dlsym(driver, "clGetExtensionFunctionAddress") : NULL;

    return find && strcmp(func_name, "clGetPlatformInfo") != 0 ? find(func_name) : NULL;
}
