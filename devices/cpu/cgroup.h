/* The limits that control groups, of either version, put on this process. */
#pragma once

#include "base/common.h"

/* UINT64_MAX where there is no limit. */
struct cgroup_limits {
    uint64_t processors; /* the quota, rounded up */
    uint64_t memory;
};

/* `membership` is /proc/self/cgroup, and `mount` is /sys/fs/cgroup. */
struct cgroup_limits cgroup_read_limits(const char *membership, const char *mount);
