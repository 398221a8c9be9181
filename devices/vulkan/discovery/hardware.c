/* Looks for the device files of GPUs. Creating a Vulkan instance loads and starts every installed driver,
 * which takes far longer than all the rest of listing devices. */
#include "devices/vulkan/discovery/hardware.h"

#include "base/settings.h"

#include <dirent.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static bool has_native_back_end(const char *render_node)
{
    char path[PATH_MAX], driver[PATH_MAX] = "";
    snprintf(path, sizeof path, "/sys/class/drm/%s/device/driver", render_node);
    const char *name = readlink(path, driver, sizeof driver - 1) > 0 ? strrchr(driver, '/') : NULL;
    return name && !strcmp(name, "/nvidia");
}

static bool has_other_render_node(void)
{
    DIR *folder = opendir("/dev/dri");
    if (!folder)
        return false;
    bool is_found = false;
    for (const struct dirent *file; !is_found && (file = readdir(folder));)
        is_found = !strncmp(file->d_name, "renderD", strlen("renderD")) && !has_native_back_end(file->d_name);
    closedir(folder);
    return is_found;
}

bool hardware_may_have_gpu(void)
{
    static const char *const variables[] = {"VK_DRIVER_FILES", "VK_ADD_DRIVER_FILES", "VK_ICD_FILENAMES"};
    /* Arm's and Qualcomm's own kernel drivers, and that of WSL, have no render node. */
    static const char *const files[] = {"/dev/mali0", "/dev/kgsl-3d0", "/dev/dxg"};
    for (size_t i = 0; i < COUNT_OF(variables); i++)
        if (environment_text(variables[i]))
            return true;
    for (size_t i = 0; i < COUNT_OF(files); i++)
        if (!access(files[i], F_OK))
            return true;
    return has_other_render_node();
}
