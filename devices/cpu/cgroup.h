/* The limits that control groups, of either version, put on this process. */
#pragma once

#include "base/common.h"

/* A field is UINT64_MAX if there is no such limit. */
struct cgroup_limits {
    uint64_t processors; /* The processor quota, rounded up. */
    uint64_t memory;
};

/* Outside tests, `membership` is /proc/self/cgroup and `mount` is /sys/fs/cgroup. */
struct cgroup_limits cgroup_read_limits(const char *membership, const char *mount);
