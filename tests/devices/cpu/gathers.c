/* Tests how Linux's report on Gather Data Sampling decides whether gathers are used. */
#include "support/support.h"

#include "compiler/targets/x86/x86.h"

static void only_the_microcode_makes_gathers_slow(void **state)
{
    static const struct {
        const char *report;
        bool is_slow;
    } cases[] = {
        {"Not affected\n", false},
        {"Vulnerable\n", false},
        {"Vulnerable: No microcode\n", false},
        {"Mitigation: Microcode\n", true},
        {"Mitigation: Microcode (locked)\n", true},
        {"Unknown: Dependent on hypervisor status\n", true},
    };
    const char *path = scratch_path(*state, "gather_data_sampling");

    assert_false(x86_gathers_are_mitigated(path));
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        write_file(path, cases[i].report, strlen(cases[i].report));
        assert_int_equal(x86_gathers_are_mitigated(path), cases[i].is_slow);
    }
}

int main(int argc, char **argv)
{
    return RUN_TESTS(argc, argv, ON_HOST(only_the_microcode_makes_gathers_slow));
}
