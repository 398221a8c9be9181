/* Describes the host from /proc, sysconf and its control groups. */
#include "devices/cpu/machine.h"

#include "base/settings.h"
#include "devices/cpu/cgroup.h"
#include "devices/cpu/identity.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

/* Returns the number that one of a processor's files in sysfs starts with, or 0. */
static uint64_t read_number(uint32_t processor, const char *name)
{
    char path[128], line[32] = "";
    snprintf(path, sizeof path, "/sys/devices/system/cpu/cpu%u/%s", processor, name);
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

/* Where cores differ, the fastest kind is numbered first or last, so this reads those two allowed ones. */
static uint64_t read_largest(const struct processor_set *processors, const char *name)
{
    uint32_t first = 0, last = MAX_PROCESSORS - 1;
    while (first < last && !processor_set_has(processors, first))
        first++;
    while (last > first && !processor_set_has(processors, last))
        last--;
    uint64_t of_first = read_number(first, name), of_last = last > first ? read_number(last, name) : 0;
    return MAX(of_first, of_last);
}

/* Reads the size of the third level, or else of the second. sysconf adds up the third-level caches of a whole
 * socket, of which a core can reach only its own, and on some processors it knows no cache at all. */
static uint64_t read_cache_size(const struct processor_set *processors)
{
    uint64_t kibibytes = read_largest(processors, "cache/index3/size");
    if (!kibibytes)
        kibibytes = read_largest(processors, "cache/index2/size");
    return kibibytes << 10;
}

void machine_describe(struct device_capabilities *capabilities, struct processor_set *processors)
{
    uint64_t allowed = read_affinity(processors);
    identity_read("/proc/cpuinfo", capabilities);
    uint64_t top_clock_khz = read_largest(processors, "cpufreq/cpuinfo_max_freq");
    if (top_clock_khz)
        capabilities->clock_mhz = top_clock_khz / 1000;

    capabilities->cache_line_size = system_value(_SC_LEVEL1_DCACHE_LINESIZE, 64);
    uint64_t cache_size = read_cache_size(processors);
    capabilities->cache_size = MAX(cache_size, system_value(_SC_LEVEL2_CACHE_SIZE, 1 << 20));

    struct cgroup_limits limits = cgroup_read_limits("/proc/self/cgroup", "/sys/fs/cgroup");
    uint64_t installed = system_value(_SC_PHYS_PAGES, 1 << 18) * system_value(_SC_PAGESIZE, 4096);
    capabilities->memory_size = MIN(MIN(installed, limits.memory), (uint64_t)settings()->cpu_mebibytes << 20);
    capabilities->compute_units =
        settings()->cpu_threads ? settings()->cpu_threads : MIN(allowed, limits.processors);
}
