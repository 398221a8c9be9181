/* Tests reading the limits of control groups, from a made-up file tree. */
#include "devices/cpu/cgroup.h"
#include "support/support.h"

static void put(struct fixture *fixture, const char *name, const char *text)
{
    write_file(scratch_path(fixture, name), text, strlen(text));
}

static struct cgroup_limits limits_for(struct fixture *fixture, const char *mount, const char *membership)
{
    put(fixture, "membership", membership);
    return cgroup_read_limits(scratch_path(fixture, "membership"), scratch_path(fixture, mount));
}

static void tightest_ancestor_counts(void **state)
{
    put(*state, "two/a/cpu.max", "250000 100000\n");
    put(*state, "two/a/memory.max", "max\n");
    put(*state, "two/a/b/cpu.max", "max 100000\n");
    put(*state, "two/a/b/memory.max", "1073741824\n");
    struct cgroup_limits limits = limits_for(*state, "two", "0::/a/b\n");
    assert_int_equal(limits.processors, 3);
    assert_int_equal(limits.memory, 1 << 30);
    assert_true(limits_for(*state, "two", "0::/\n").processors == UINT64_MAX);
}

static void container_sees_its_group_at_the_top(void **state)
{
    put(*state, "one/cpu/cpu.cfs_quota_us", "50000\n");
    put(*state, "one/cpu/cpu.cfs_period_us", "100000\n");
    put(*state, "one/memory/memory.limit_in_bytes", "4096\n");
    struct cgroup_limits limits =
        limits_for(*state, "one", "5:memory:/docker/x\n4:cpu,cpuacct:/docker/x\n3:cpuset:/\n");
    assert_int_equal(limits.processors, 1);
    assert_int_equal(limits.memory, 4096);

    put(*state, "one/cpu/cpu.cfs_quota_us", "-1\n");
    assert_true(limits_for(*state, "one", "4:cpu,cpuacct:/\nnonsense\n").processors == UINT64_MAX);
}

int main(int argc, char **argv)
{
    return RUN_TESTS(argc, argv, ON_HOST(tightest_ancestor_counts),
                     ON_HOST(container_sees_its_group_at_the_top));
}
