/* Reads the limits of the process's control groups and of all their ancestors. In a container the mount often
 * starts at the group itself, so that only the top of the path exists. */
#include "devices/cpu/cgroup.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Reads two numbers from a file. One that is missing or negative, or the word "max", reads as 0. */
static void read_numbers(const char *folder, const char *name, uint64_t numbers[2])
{
    char path[PATH_MAX + 32], line[64] = "";
    snprintf(path, sizeof path, "%s/%s", folder, name);
    FILE *file = fopen(path, "re");
    if (file) {
        if (!fgets(line, sizeof line, file))
            line[0] = 0;
        fclose(file);
    }
    char *rest = line;
    for (int i = 0; i < 2; i++) {
        long long number = strtoll(rest, &rest, 10);
        numbers[i] = number > 0 ? number : 0;
    }
}

static void apply_quota(struct cgroup_limits *limits, uint64_t quota, uint64_t period)
{
    if (quota && period)
        limits->processors = MIN(limits->processors, divide_up(quota, period));
}

static void apply_folder(struct cgroup_limits *limits, const char *folder, bool is_unified)
{
    uint64_t quota[2], period[2], memory[2];
    if (is_unified) {
        read_numbers(folder, "cpu.max", quota);
        apply_quota(limits, quota[0], quota[1]);
    } else {
        read_numbers(folder, "cpu.cfs_quota_us", quota);
        read_numbers(folder, "cpu.cfs_period_us", period);
        apply_quota(limits, quota[0], period[0]);
    }
    read_numbers(folder, is_unified ? "memory.max" : "memory.limit_in_bytes", memory);
    if (memory[0])
        limits->memory = MIN(limits->memory, memory[0]);
}

static void apply_hierarchy(struct cgroup_limits *limits, const char *mount, const char *controller,
                            const char *group)
{
    char folder[PATH_MAX];
    int top = snprintf(folder, sizeof folder, "%s/%s", mount, controller);
    snprintf(folder + top, sizeof folder - top, "%s/", strcmp(group, "/") ? group : "");
    for (char *slash; (slash = strrchr(folder + top, '/'));) {
        *slash = 0;
        apply_folder(limits, folder, !*controller);
    }
}

struct cgroup_limits cgroup_read_limits(const char *membership, const char *mount)
{
    struct cgroup_limits limits = {UINT64_MAX, UINT64_MAX};
    FILE *file = fopen(membership, "re");
    if (!file)
        return limits;

    /* A line is NUMBER:CONTROLLERS:GROUP, with no controllers in version 2. */
    char line[PATH_MAX];
    while (fgets(line, sizeof line, file)) {
        char *rest = line;
        strsep(&rest, ":");
        char *controllers = strsep(&rest, ":");
        const char *group = strsep(&rest, "\n");
        for (const char *name; group && (name = strsep(&controllers, ","));)
            if (!*name || !strcmp(name, "cpu") || !strcmp(name, "memory"))
                apply_hierarchy(&limits, mount, name, group);
    }
    fclose(file);
    return limits;
}
