/* Loads a kernel's code when the kernel is created, so that its first launch does not wait for that. The disk
 * cache keeps the specialization with which the latest process first launched the kernel. */
#include "devices/variants/variant_table.h"

#include <string.h>

struct entry_key {
    char kind[sizeof "first launch"];
    uint8_t general_code[COMPILER_CODE_KEY_SIZE];
};

static struct entry_key make_key(const struct kernel_variants *table)
{
    struct entry_key key = {.kind = "first launch"};
    compiler_code_key(table->program->module, table->kernel, &(struct specialization){0}, key.general_code);
    return key;
}

void variants_preload(struct device *device, struct device_program *program,
                      const struct kernel_description *kernel)
{
    (void)device;
    struct kernel_variants *table = variants_table(program, kernel);
    if (!table || atomic_exchange(&table->has_tried_preloading, true))
        return;

    struct entry_key key = make_key(table);
    struct bytes entry = {0};
    struct specialization expected;
    if (compiler_cache_load(&key, sizeof key, &entry) && entry.size == sizeof expected) {
        memcpy(&expected, entry.data, sizeof expected);
        table->preloaded = variants_load_base(table, &expected);
    }
    bytes_free(&entry);
    table->awaits_first_launch = true;
}

void preload_note_launch(const struct base_variant *base)
{
    struct kernel_variants *table = base->table;
    if (!table->awaits_first_launch || !atomic_exchange(&table->awaits_first_launch, false) ||
        base == table->preloaded)
        return;
    struct entry_key key = make_key(table);
    compiler_cache_store(&key, sizeof key, &base->variant.specialization, sizeof(struct specialization));
}
