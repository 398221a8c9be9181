/* Keeps the latest value of each watched field, and for how long the field has had it. */
#include "devices/variants/value_profile.h"

#include <string.h>

static void watch(struct watched_fields *watched, size_t offset, size_t size)
{
    if (watched->count < SPECIALIZATION_MAX_CONSTANTS)
        watched->fields[watched->count++] = (struct block_constant){offset, size, 0};
}

void value_profile_list_fields(const struct kernel_description *kernel, struct watched_fields *watched)
{
    for (size_t at = 0; at < 3 * sizeof(uint64_t); at += sizeof(uint64_t)) {
        watch(watched, offsetof(struct launch_header, global_size) + at, sizeof(uint64_t));
        if (kernel->observes_groups)
            watch(watched, offsetof(struct launch_header, group_count) + at, sizeof(uint64_t));
    }
    for (uint32_t i = 0; i < kernel->argument_count; i++) {
        const struct argument_description *argument = &kernel->arguments[i];
        if (argument->is_integer)
            watch(watched, argument->offset, argument->size);
        if (argument->kind != ARGUMENT_IMAGE)
            continue;
        watch(watched, argument->offset + offsetof(struct image_descriptor, width), sizeof(uint32_t));
        watch(watched, argument->offset + offsetof(struct image_descriptor, height), sizeof(uint32_t));
        watch(watched, argument->offset + offsetof(struct image_descriptor, row_pitch), sizeof(uint32_t));
    }
}

void value_profile_add(struct value_profile *profile, const struct watched_fields *watched, const void *block)
{
    unsigned launch = atomic_load_explicit(&profile->launches, memory_order_relaxed);
    for (uint32_t i = 0; i < watched->count; i++) {
        uint64_t value = block_field(block, watched->fields[i].offset, watched->fields[i].size);
        if (launch && value == atomic_load_explicit(&profile->values[i], memory_order_relaxed))
            continue;
        atomic_store_explicit(&profile->values[i], value, memory_order_relaxed);
        atomic_store_explicit(&profile->since[i], launch, memory_order_relaxed);
    }
    atomic_store_explicit(&profile->launches, launch + 1, memory_order_relaxed);
}

void value_profile_take(struct value_profile *profile, const struct watched_fields *watched,
                        struct specialization *specialization, struct launch_header *header)
{
    unsigned launches = atomic_exchange(&profile->launches, 0);
    for (uint32_t i = 0; i < watched->count; i++) {
        if (profile->since[i] > launches / 3 ||
            specialization->constant_count == SPECIALIZATION_MAX_CONSTANTS)
            continue;
        struct block_constant stable = watched->fields[i];
        stable.value = profile->values[i];
        specialization->constants[specialization->constant_count++] = stable;
        if (stable.offset < sizeof *header)
            memcpy((char *)header + stable.offset, &stable.value, sizeof stable.value);
    }
}
