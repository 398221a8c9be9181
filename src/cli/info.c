/* `weft info`: the devices, and what keeps a device or Weft itself from being seen. */
#include "base/file.h"
#include "base/os.h"
#include "base/settings.h"
#include "cli/command.h"
#include "cli/driver.h"
#include "cli/output.h"

#include <dirent.h>
#include <inttypes.h>
#include <libgen.h>
#include <string.h>
#include <unistd.h>

enum { MAX_DEVICES = 64, MAX_ICD_FILE_SIZE = 1 << 16 };

struct survey {
    struct driver driver;
    cl_device_id devices[MAX_DEVICES];
    cl_uint device_count;
    const char *registration; /* The file or variable that leads loaders to this copy of Weft, or NULL. */
    const char *other_driver; /* The .icd file of another driver, or NULL. */
    ARRAY(const char *) problems;
};

/* ---- Whether programs find Weft ---- */

/* Whether a library name, resolved as a loader would, is this copy of Weft. No other driver is loaded. */
static bool names_this_weft(const char *library)
{
    void *handle = *library ? os_library_open(library, LIBRARY_ONLY_IF_LOADED) : NULL;

    return handle && handle == os_library_open(driver_path(), LIBRARY_ONLY_IF_LOADED);
}

static void read_icd_file(struct survey *survey, const char *path)
{
    struct bytes contents = {0};
    struct stat status;

    file_read(path, MAX_ICD_FILE_SIZE, &contents, &status);
    const char *text = bytes_text(&contents);
    const char *library = arena_print(&lasting, "%.*s", (int)strcspn(text, "\n"), text);
    if (names_this_weft(library))
        survey->registration = path;
    else if (strstr(library, "libweft"))
        ARRAY_PUSH(&lasting, survey->problems,
                   arena_print(&lasting, "%s names %s, which is not this copy of Weft", path, library));
    else if (*library)
        survey->other_driver = path;
    bytes_free(&contents);
}

static bool is_icd_file(const char *name)
{
    const char *suffix = strrchr(name, '.');

    return suffix && !strcmp(suffix, ".icd");
}

static char *parent_of(const char *path)
{
    return dirname(arena_print(&lasting, "%s", path));
}

/* The conda environment that this copy of Weft is installed in, or NULL. Its loader has its own folder of
 * .icd files. */
static const char *conda_prefix(void)
{
    const char *prefix = parent_of(parent_of(driver_path()));

    return access(arena_print(&lasting, "%s/conda-meta", prefix), F_OK) ? NULL : prefix;
}

/* The wheel's .icd file, if PyOpenCL has brought the loader that reads it, or else NULL. */
static const char *pyopencl_registration(void)
{
    const char *packages = parent_of(parent_of(parent_of(driver_path())));
    const char *path = arena_print(&lasting, "%s/pyopencl/.libs/weft.icd", packages);
    DIR *folder = access(path, F_OK) ? NULL : opendir(parent_of(path));
    bool has_loader = false;

    if (!folder)
        return NULL;
    for (const struct dirent *file; (file = readdir(folder));)
        has_loader |= strstr(file->d_name, "libOpenCL") != NULL;
    closedir(folder);
    return has_loader ? path : NULL;
}

static void find_registration(struct survey *survey)
{
    const char *chosen = environment_text("OCL_ICD_VENDORS"), *prefix = conda_prefix();
    const char *vendors =
        chosen ? chosen : arena_print(&lasting, "%s/etc/OpenCL/vendors", prefix ? prefix : "");
    const char *slash = vendors[strlen(vendors) - 1] == '/' ? "" : "/";
    DIR *folder = opendir(vendors);

    if (folder) {
        for (const struct dirent *file; (file = readdir(folder));)
            if (is_icd_file(file->d_name))
                read_icd_file(survey, arena_print(&lasting, "%s%s%s", vendors, slash, file->d_name));
        closedir(folder);
    } else if (is_icd_file(vendors)) {
        read_icd_file(survey, vendors);
    } else if (names_this_weft(vendors)) {
        survey->registration = "OCL_ICD_VENDORS";
    }
    if (!survey->registration && (survey->registration = pyopencl_registration()))
        ARRAY_PUSH(&lasting, survey->problems,
                   "only PyOpenCL finds this Weft by itself; start other programs with `weft run`");
    if (!survey->registration)
        ARRAY_PUSH(
            &lasting, survey->problems,
            arena_print(&lasting,
                        "programs do not find this Weft: no .icd file in %s%s names it; start them with "
                        "`weft run`, or write the line %s into %s%sweft.icd",
                        vendors, chosen ? " (OCL_ICD_VENDORS)" : "", driver_path(), vendors, slash));
    else if (survey->other_driver)
        ARRAY_PUSH(&lasting, survey->problems,
                   arena_print(&lasting,
                               "%s registers another driver, and a program that takes the first platform may "
                               "get either; `weft run` shows it only Weft",
                               survey->other_driver));
}

static void check_loader(struct survey *survey)
{
    const char *prefix = conda_prefix();
    const char *name = prefix ? arena_print(&lasting, "%s/lib/libOpenCL.so.1", prefix) : "libOpenCL.so.1";
    void *loader = os_library_open(name, LIBRARY_BIND_LAZILY);

    if (!loader)
        ARRAY_PUSH(
            &lasting, survey->problems,
            arena_print(&lasting,
                        "programs need an ICD loader unless they bring their own, and %s is not "
                        "installed; its package is ocl-icd-libopencl1 on Debian and Ubuntu, and ocl-icd "
                        "elsewhere",
                        name));
    else if (!os_library_symbol(loader, "clCreateBufferWithProperties"))
        ARRAY_PUSH(
            &lasting, survey->problems,
            "the ICD loader, libOpenCL.so.1, is too old for programs that call OpenCL 3.0's functions; "
            "those need ocl-icd 2.2.13 or later");
}

static void find_devices(struct survey *survey)
{
    const char *reasons = driver_platform_text(survey->driver, CL_PLATFORM_ABSENCES_WEFT);

    survey->driver.cl->clGetDeviceIDs(survey->driver.platform, CL_DEVICE_TYPE_ALL, MAX_DEVICES,
                                      survey->devices, &survey->device_count);
    survey->device_count = MIN(survey->device_count, MAX_DEVICES);
    for (const char *end; (end = strchr(reasons, '\n')); reasons = end + 1)
        ARRAY_PUSH(&lasting, survey->problems, arena_print(&lasting, "%.*s", (int)(end - reasons), reasons));
}

/* ---- Printing ---- */

struct device_facts {
    const char *name, *version;
    bool is_gpu;
    uint64_t units, memory, local_memory, group_size;
};

static struct device_facts describe(struct driver driver, cl_device_id device)
{
    return (struct device_facts){
        .name = driver_device_text(driver, device, CL_DEVICE_NAME),
        .version = driver_device_text(driver, device, CL_DEVICE_VERSION),
        .is_gpu = driver_device_number(driver, device, CL_DEVICE_TYPE) & CL_DEVICE_TYPE_GPU,
        .units = driver_device_number(driver, device, CL_DEVICE_MAX_COMPUTE_UNITS),
        .memory = driver_device_number(driver, device, CL_DEVICE_GLOBAL_MEM_SIZE),
        .local_memory = driver_device_number(driver, device, CL_DEVICE_LOCAL_MEM_SIZE),
        .group_size = driver_device_number(driver, device, CL_DEVICE_MAX_WORK_GROUP_SIZE),
    };
}

static void print_text(const struct survey *survey)
{
    output_colored(stdout, COLOR_BOLD, "%s", driver_platform_text(survey->driver, CL_PLATFORM_VERSION));
    printf("\n  %s\n", driver_path());
    if (survey->registration)
        printf("  Programs find it through %s\n", survey->registration);
    for (cl_uint i = 0; i < survey->device_count; i++) {
        struct device_facts device = describe(survey->driver, survey->devices[i]);
        putchar('\n');
        output_colored(stdout, COLOR_BOLD, "Device %u (%s): %s", i, device.is_gpu ? "GPU" : "CPU",
                       device.name);
        printf("\n  %s, %s of memory\n  Groups of up to %" PRIu64 " work-items, with %s of local memory\n",
               text_of_count(device.units, "compute unit"), text_of_size(device.memory), device.group_size,
               text_of_size(device.local_memory));
    }
    for (size_t i = 0; i < survey->problems.count; i++) {
        output_colored(stdout, COLOR_POOR, "%snote:", i ? "" : "\n");
        printf(" %s\n", survey->problems.items[i]);
    }
}

static void print_json(const struct survey *survey)
{
    printf("{\"version\":\"" WEFT_VERSION "\",\"library\":%s,\"registration\":%s,\n\"devices\":[",
           text_as_json(driver_path()), survey->registration ? text_as_json(survey->registration) : "null");
    for (cl_uint i = 0; i < survey->device_count; i++) {
        struct device_facts device = describe(survey->driver, survey->devices[i]);
        printf("%s\n{\"type\":\"%s\",\"name\":%s,\"version\":%s,\"compute_units\":%" PRIu64
               ",\"memory\":%" PRIu64 ",\"local_memory\":%" PRIu64 ",\"group_size\":%" PRIu64 "}",
               i ? "," : "", device.is_gpu ? "gpu" : "cpu", text_as_json(device.name),
               text_as_json(device.version), device.units, device.memory, device.local_memory,
               device.group_size);
    }
    printf("],\n\"notes\":[");
    for (size_t i = 0; i < survey->problems.count; i++)
        printf("%s\n%s", i ? "," : "", text_as_json(survey->problems.items[i]));
    puts("]}");
}

int command_info(const struct request *request)
{
    struct survey survey = {.driver = driver_load()};

    find_devices(&survey);
    find_registration(&survey);
    check_loader(&survey);
    if (request->json)
        print_json(&survey);
    else
        print_text(&survey);
    return survey.device_count ? 0 : EXIT_FAULT;
}
