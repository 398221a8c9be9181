/* Tests how the processor's name and vendor are read from /proc/cpuinfo, in the form that this host's has. */
#include "support/support.h"

#include "devices/cpu/identity.h"

static const struct sample {
    const char *cpuinfo, *processor;
    const char *name, *vendor;
    uint32_t vendor_id;
} samples[] = {
#ifdef __aarch64__
#define ENTRY(implementer) \
    "processor\t: 0\nFeatures\t: fp asimd\nCPU implementer\t: " implementer "\nCPU architecture: 8\n\n"
    {ENTRY("0x41"), "neoverse-v2", "Arm Neoverse-V2", "Arm", 0x13b5},
    {ENTRY("0x41") ENTRY("0x51"), "cortex-a78ae", "Arm Cortex-A78AE", "Arm", 0x13b5},
    {ENTRY("0x61"), "apple-m1", "Apple M1", "Apple", 0x106b},
    {ENTRY("0x46"), "a64fx", "Fujitsu A64FX", "Fujitsu", 0x10cf},
    {ENTRY("0xc0"), "ampere1", "Ampere Ampere1", "Ampere", 0x1def},
    {"", "generic", "Arm CPU", "Arm", 0x13b5},
#else
    {"vendor_id\t: AuthenticAMD\nmodel name\t: AMD EPYC  \nflags\t: fpu\nmodel name\t: Second\n", "znver5",
     "AMD EPYC", "AuthenticAMD", 0x1022},
    {"vendor_id\t: GenuineIntel\nmodel name\t: Xeon\n", "skylake", "Xeon", "GenuineIntel", 0x8086},
    {"vendor_id\t: GenuineIntel\n", "core-avx2", "GenuineIntel Core-Avx2", "GenuineIntel", 0x8086},
#endif
};

static void name_and_vendor_are_found(void **state)
{
    const char *path = scratch_path(*state, "cpuinfo");
    for (const struct sample *sample = samples; sample < samples + COUNT_OF(samples); sample++) {
        struct device_capabilities capabilities = {.target.processor = sample->processor};
        write_file(path, sample->cpuinfo, strlen(sample->cpuinfo));
        identity_read(path, &capabilities);
        assert_string_equal(capabilities.name, sample->name);
        assert_string_equal(capabilities.vendor, sample->vendor);
        assert_int_equal(capabilities.vendor_id, sample->vendor_id);
    }
}

int main(int argc, char **argv)
{
    return RUN_TESTS(argc, argv, ON_HOST(name_and_vendor_are_found));
}
