/* Describes the host from /proc, sysconf and its control groups. */
#include "devices/cpu/machine.h"

#include "base/arch.h"
#include "base/settings.h"
#include "devices/cpu/cgroup.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define FIRST_PROCESSOR "/sys/devices/system/cpu/cpu0/"

/* The value in a line "key : value" of that key, or NULL. */
static const char *value_of(const char *line, const char *key)
{
    const char *colon = strchr(line, ':');
    if (!colon || strncmp(line, key, strlen(key)) != 0)
        return NULL;
    return colon + 1 + strspn(colon + 1, " ");
}

/* Reads only the first processor's entry: the kernel is slow to write each. */
static void read_identity(struct device_capabilities *capabilities)
{
    FILE *file = fopen("/proc/cpuinfo", "re");
    if (!file)
        return;
    struct arch_cpuinfo_keys keys = arch_cpuinfo_keys();
    char line[256];
    while (fgets(line, sizeof line, file) && !value_of(line, keys.end)) {
        size_t length = strlen(line);
        while (length && (line[length - 1] == '\n' || line[length - 1] == ' '))
            line[--length] = 0;
        const char *value;
        if ((value = value_of(line, keys.name)))
            snprintf(capabilities->name, sizeof capabilities->name, "%s", value);
        else if ((value = value_of(line, keys.vendor)))
            snprintf(capabilities->vendor, sizeof capabilities->vendor, "%s", value);
        else if ((value = value_of(line, keys.clock_mhz)))
            capabilities->clock_mhz = strtoul(value, NULL, 10);
    }
    fclose(file);
}

/* Returns the number that a file starts with, or 0. */
static uint64_t read_number(const char *path)
{
    char line[32] = "";
    FILE *file = fopen(path, "re");
    if (!file)
        return 0;
    uint64_t number = fgets(line, sizeof line, file) ? strtoull(line, NULL, 10) : 0;
    fclose(file);
    return number;
}

static uint64_t system_value(int name, uint64_t otherwise)
{
    long value = sysconf(name);
    return value > 0 ? (uint64_t)value : otherwise;
}

/* Reads the main thread's affinity, since the calling thread may have been pinned. Returns the number of
 * processors. */
static uint64_t read_affinity(struct processor_set *processors)
{
    if (!os_get_process_affinity(processors))
        for (uint64_t i = 0, count = system_value(_SC_NPROCESSORS_ONLN, 1); i < MIN(count, MAX_PROCESSORS);
             i++)
            processor_set_add(processors, i);
    return processor_set_count(processors);
}

void machine_describe(struct device_capabilities *capabilities, struct processor_set *processors)
{
    strcpy(capabilities->name, "CPU");
    strcpy(capabilities->vendor, "Unknown");
    read_identity(capabilities);
    uint64_t top_clock_khz = read_number(FIRST_PROCESSOR "cpufreq/cpuinfo_max_freq");
    if (top_clock_khz)
        capabilities->clock_mhz = top_clock_khz / 1000;
    capabilities->vendor_id = arch_vendor_id(capabilities->vendor);

    capabilities->cache_line_size = system_value(_SC_LEVEL1_DCACHE_LINESIZE, 64);
    /* sysconf adds up the third-level caches of a whole socket, of which a core can reach only its own. */
    capabilities->cache_size = MAX(read_number(FIRST_PROCESSOR "cache/index3/size") << 10,
                                   system_value(_SC_LEVEL2_CACHE_SIZE, 1 << 20));

    struct cgroup_limits limits = cgroup_read_limits("/proc/self/cgroup", "/sys/fs/cgroup");
    uint64_t installed = system_value(_SC_PHYS_PAGES, 1 << 18) * system_value(_SC_PAGESIZE, 4096);
    capabilities->memory_size = MIN(MIN(installed, limits.memory), (uint64_t)settings()->cpu_mebibytes << 20);
    uint64_t allowed = read_affinity(processors);
    capabilities->compute_units =
        settings()->cpu_threads ? settings()->cpu_threads : MIN(allowed, limits.processors);
}
