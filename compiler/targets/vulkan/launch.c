/* Lays out what a launch hands to the code: the constant data and the push constants. */
#include "compiler/targets/vulkan/launch.h"

#include <string.h>

void vulkan_write_constants(const struct kernel_code *code, uint64_t address, void *constants)
{
    const struct vulkan_facts *facts = vulkan_facts(&code->facts);
    const char *data = code->image.data + facts->module_size, *end = code->image.data + code->image.size;
    memcpy(constants, data, facts->constants_size);
    for (const char *entry = data + facts->constants_size; entry < end; entry += sizeof(uint32_t)) {
        uint32_t offset = 0;
        uint64_t pointer = 0;
        memcpy(&offset, entry, sizeof offset);
        memcpy(&pointer, data + offset, sizeof pointer);
        pointer += address;
        memcpy((char *)constants + offset, &pointer, sizeof pointer);
    }
}

static uint32_t *push_address(uint32_t *next, uint64_t address)
{
    memcpy(next, &address, sizeof address);
    return next + 2;
}

uint32_t vulkan_write_push_constants(const struct code_facts *facts, const struct launch_header *block,
                                     uint64_t block_address, uint64_t constants_address,
                                     uint32_t words[VULKAN_MAX_PUSH_SIZE / 4])
{
    const struct vulkan_facts *own = vulkan_facts(facts);
    uint32_t *next = words;
    if (own->constants_size)
        next = push_address(next, constants_address);
    if (own->reads_block)
        next = push_address(next, block_address);
    for (size_t i = 0; i < COUNT_OF(own->pushed_words); i++)
        for (uint64_t left = own->pushed_words[i]; left; left &= left - 1)
            memcpy(next++, (const char *)block + sizeof *next * (64 * i + __builtin_ctzll(left)),
                   sizeof *next);
    return sizeof *next * (next - words);
}
