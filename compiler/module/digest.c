/* BLAKE3 digests, for checksums and for the keys of the cache. */
#include "compiler/module/digest.h"

#include "base/settings.h"

#include <link.h>
#include <string.h>

/* The linker's name for the start of the file that holds this code. */
// NOLINTNEXTLINE(bugprone-reserved-identifier)
extern const char __ehdr_start[] __attribute__((visibility("hidden")));

struct digest digest_of(const void *data, size_t size)
{
    struct key_builder key;
    llvm_blake3_hasher_init(&key.hasher);
    llvm_blake3_hasher_update(&key.hasher, data, size);
    return key_finish(&key);
}

static struct span find_build_id(const char *notes, size_t size)
{
    for (const char *at = notes; at < notes + size;) {
        const ElfW(Nhdr) *note = (const void *)at;
        const char *contents = at + sizeof *note + round_up(note->n_namesz, 4);
        if (note->n_type == NT_GNU_BUILD_ID)
            return (struct span){contents, note->n_descsz};
        at = contents + round_up(note->n_descsz, 4);
    }
    return (struct span){"", 0};
}

struct span digest_build_id(void)
{
    const ElfW(Ehdr) *file = (const void *)__ehdr_start;
    const ElfW(Phdr) *segments = (const void *)(__ehdr_start + file->e_phoff);
    const char *base = __ehdr_start;
    struct span id = {"", 0};
    for (size_t i = 0; i < file->e_phnum && !id.size; i++) {
        if (segments[i].p_type == PT_LOAD && !segments[i].p_offset)
            base -= segments[i].p_vaddr;
        if (segments[i].p_type == PT_NOTE)
            id = find_build_id(base + segments[i].p_vaddr, segments[i].p_memsz);
    }
    return id;
}

uint32_t compiler_build_number(void)
{
    struct span id = digest_build_id();
    uint32_t number = 0;
    memcpy(&number, id.data, MIN(id.size, sizeof number));
    return number;
}

static void add_setting(void *key, const void *value, size_t size)
{
    key_add(key, value, size);
}

void key_start(struct key_builder *key, const char *purpose)
{
    struct span id = digest_build_id();
    llvm_blake3_hasher_init(&key->hasher);
    key_add_text(key, purpose);
    key_add(key, id.data, id.size);
    settings_visit_code_values(add_setting, key);
}

void key_add(struct key_builder *key, const void *data, size_t size)
{
    llvm_blake3_hasher_update(&key->hasher, &size, sizeof size);
    llvm_blake3_hasher_update(&key->hasher, data, size);
}

void key_add_text(struct key_builder *key, const char *text)
{
    key_add(key, text ? text : "", text ? strlen(text) : 0);
}

static void add_capabilities(struct key_builder *key, const struct capability *list)
{
    for (; list->name; list++)
        key_add_text(key, list->name);
    key_add_text(key, "");
}

void key_add_target(struct key_builder *key, const struct compiler_target *target)
{
    uint32_t numbers[] = {target->isa->binary_id, target->vector_bits, target->sub_group_size,
                          target->max_group_size, target->has_fma};
    key_add(key, numbers, sizeof numbers);
    key_add_text(key, target->processor);
    key_add_text(key, target->processor_features);
    add_capabilities(key, target->extensions);
    add_capabilities(key, target->features);
}

struct digest key_finish(struct key_builder *key)
{
    struct digest digest;
    llvm_blake3_hasher_finalize(&key->hasher, digest.bytes, sizeof digest.bytes);
    return digest;
}
