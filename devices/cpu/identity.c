/* Reads the processor's identity from /proc/cpuinfo, whose keys depend on the instruction set. */
#include "devices/cpu/identity.h"

#include "base/arch.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

/* The value in a line "key : value" of that key, or NULL. */
static const char *value_of(const char *line, const char *key)
{
    const char *colon = strchr(line, ':');
    if (!colon || !key || strncmp(line, key, strlen(key)) != 0)
        return NULL;
    return colon + 1 + strspn(colon + 1, " ");
}

/* Reads only the first processor's entry: the kernel is slow to write each. */
static void read_first_entry(const char *path, struct device_capabilities *capabilities, char *vendor,
                             size_t vendor_size)
{
    FILE *file = fopen(path, "re");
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
            snprintf(vendor, vendor_size, "%s", value);
        else if ((value = value_of(line, keys.clock_mhz)))
            capabilities->clock_mhz = strtoul(value, NULL, 10);
    }
    fclose(file);
}

static bool is_digit(char character)
{
    return character >= '0' && character <= '9';
}

/* Makes "Arm Cortex-A76" of "cortex-a76", "Apple M1" of "apple-m1", and "Fujitsu A64FX" of "a64fx". */
static void make_name(struct device_capabilities *capabilities)
{
    const char *vendor = capabilities->vendor, *model = capabilities->target.processor;
    size_t vendor_length = strlen(vendor);
    if (!strncasecmp(model, vendor, vendor_length) && model[vendor_length] == '-')
        model += vendor_length + 1;
    snprintf(capabilities->name, sizeof capabilities->name, "%s %s", vendor,
             strcmp(model, "generic") ? model : "CPU");

    bool is_code = false;
    for (char *at = capabilities->name + vendor_length + 1; *at; at++) {
        bool starts_word = at[-1] == ' ' || at[-1] == '-';
        is_code = starts_word ? is_digit(at[1]) : is_code;
        if ((starts_word || is_code) && *at >= 'a' && *at <= 'z')
            *at = (char)(*at - 'a' + 'A');
    }
}

void identity_read(const char *cpuinfo_path, struct device_capabilities *capabilities)
{
    char vendor_text[sizeof capabilities->vendor] = "Unknown";
    *capabilities->name = 0;
    read_first_entry(cpuinfo_path, capabilities, vendor_text, sizeof vendor_text);
    struct arch_vendor vendor = arch_vendor(vendor_text);
    snprintf(capabilities->vendor, sizeof capabilities->vendor, "%s", vendor.name);
    capabilities->vendor_id = vendor.id;
    if (!*capabilities->name)
        make_name(capabilities);
}
