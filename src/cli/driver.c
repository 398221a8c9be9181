/* Finds and loads libweft.so. */
#include "cli/driver.h"

#include "base/arch.h"
#include "base/os.h"
#include "cli/command.h"
#include "cli/output.h"

#include <errno.h>
#include <libgen.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

const char *driver_path(void)
{
    static char path[PATH_MAX];
    char command[PATH_MAX];

    if (!os_program_path(command))
        output_fail(EXIT_FAULT, "cannot tell where this command is: %s", strerror(errno));
    const char *folder = dirname(command);
    if (!realpath(arena_print(&lasting, "%s/libweft.so", folder), path) &&
        !realpath(arena_print(&lasting, "%s/" LIBRARY_FOLDER "/libweft.so", folder), path))
        output_fail(EXIT_FAULT, "libweft.so is in neither %s nor %s/" LIBRARY_FOLDER, folder, folder);
    return path;
}

struct driver driver_load(void)
{
    if (arch_missing_feature())
        output_fail(EXIT_FAULT, "this processor is too old for Weft: it lacks %s", arch_missing_feature());

    void *library = os_library_open(driver_path(), LIBRARY_BIND_NOW);
    cl_int (*list_platforms)(cl_uint, cl_platform_id *, cl_uint *) =
        library ? os_library_symbol(library, "clIcdGetPlatformIDsKHR") : NULL;
    cl_platform_id platform = NULL;

    if (!list_platforms)
        output_fail(EXIT_FAULT, "cannot load the driver: %s", os_library_error());
    if (list_platforms(1, &platform, NULL) != CL_SUCCESS)
        output_fail(EXIT_FAULT, "the driver has no platform");
    return (struct driver){*(const cl_icd_dispatch **)platform, platform};
}

static void check_query(cl_int status, cl_uint name)
{
    if (status != CL_SUCCESS)
        output_fail(EXIT_FAULT, "%s does not answer the query 0x%x; is it of another version?", driver_path(),
                    name);
}

const char *driver_platform_text(struct driver driver, cl_platform_info name)
{
    size_t size = 0;

    check_query(driver.cl->clGetPlatformInfo(driver.platform, name, 0, NULL, &size), name);
    char *text = ARENA_NEW(&lasting, char, size);
    check_query(driver.cl->clGetPlatformInfo(driver.platform, name, size, text, NULL), name);
    return text;
}

const char *driver_device_text(struct driver driver, cl_device_id device, cl_device_info name)
{
    size_t size = 0;

    check_query(driver.cl->clGetDeviceInfo(device, name, 0, NULL, &size), name);
    char *text = ARENA_NEW(&lasting, char, size);
    check_query(driver.cl->clGetDeviceInfo(device, name, size, text, NULL), name);
    return text;
}

cl_ulong driver_device_number(struct driver driver, cl_device_id device, cl_device_info name)
{
    union {
        cl_uint narrow;
        cl_ulong wide;
    } value;
    size_t size = 0;

    check_query(driver.cl->clGetDeviceInfo(device, name, sizeof value, &value, &size), name);
    return size == sizeof value.narrow ? value.narrow : value.wide;
}
