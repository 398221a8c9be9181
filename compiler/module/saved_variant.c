/* Saves the variants that a program compiles, so that `weft explain` can compile them again once it has
 * ended. A module's binary is in the file PREFIX.MODULE, and each of its variants in a file
 * PREFIX.MODULE-NUMBER. */
#include "base/file.h"
#include "compiler/module/module.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum { MAX_BINARY_SIZE = 1 << 30 };

/* The contents of a variant's file. Only the build of Weft that wrote it reads it. */
struct record {
    uint32_t build_number;
    uint32_t kernel_index;
    struct specialization specialization;
};

static uint64_t short_digest(const void *data, size_t size)
{
    uint64_t number = 0;
    memcpy(&number, digest_of(data, size).bytes, sizeof number);
    return number;
}

/* The variant's name covers the module too, so that a record cannot be paired with another module. */
static void name_variant(const struct module *module, const struct record *record,
                         char name[SAVED_VARIANT_NAME_SIZE])
{
    struct span identity = module_identity(module);
    (void)snprintf(name, SAVED_VARIANT_NAME_SIZE, "%016" PRIx64 "-%016" PRIx64,
                   short_digest(identity.data, identity.size), short_digest(record, sizeof *record));
}

/* A name determines the contents, so a file that exists is left as it is. */
static bool save_once(const char *prefix, const char *name, size_t name_length, struct span contents)
{
    struct bytes path = {0};
    bytes_print(&path, "%s.%.*s", prefix, (int)name_length, name);
    bool is_saved =
        !path.failed && (!access(path.data, F_OK) || file_replace(path.data, contents.data, contents.size));
    bytes_free(&path);
    return is_saved;
}

void compiler_save_variant(const struct module *module, const struct kernel_description *kernel,
                           const struct specialization *specialization, const char *prefix,
                           char name[SAVED_VARIANT_NAME_SIZE])
{
    const struct module_description *description = module_describe(module);
    *name = 0;
    if (kernel == description->initializer)
        return;

    struct record record = {compiler_build_number(), kernel - description->kernels, *specialization};
    name_variant(module, &record, name);
    if (!save_once(prefix, name, strcspn(name, "-"), span_of(&module->saved)) ||
        !save_once(prefix, name, strlen(name), (struct span){(const char *)&record, sizeof record}))
        *name = 0;
}

static bool read_record(const char *path, struct record *record)
{
    struct bytes contents = {0};
    struct stat status;
    bool is_read = file_read(path, sizeof *record, &contents, &status) && contents.size == sizeof *record;
    if (is_read)
        memcpy(record, contents.data, sizeof *record);
    bytes_free(&contents);
    return is_read && record->build_number == compiler_build_number();
}

static enum compiler_status read_module(const struct compiler_target *target, const char *variant_path,
                                        struct module **module, struct bytes *log)
{
    const char *hyphen = strrchr(variant_path, '-');
    struct bytes path = {0}, binary = {0};
    struct stat status;
    bytes_append(&path, variant_path, hyphen ? hyphen - variant_path : 0);
    enum compiler_status result = file_read(bytes_text(&path), MAX_BINARY_SIZE, &binary, &status)
                                      ? module_from_any_binary(target, span_of(&binary), module, log)
                                      : COMPILER_BAD_INPUT;
    bytes_free(&path);
    bytes_free(&binary);
    return result;
}

/* The name in the path is the checksum of both files. */
static bool is_intact(const struct module *module, const struct record *record, const char *path)
{
    const struct module_description *description = module_describe(module);
    char name[SAVED_VARIANT_NAME_SIZE];
    name_variant(module, record, name);
    return strstr(path, name) && record->kernel_index < description->kernel_count + description->block_count;
}

enum compiler_status compiler_load_variant(const struct compiler_target *target, const char *path,
                                           struct saved_variant *variant, struct bytes *log)
{
    struct record record;
    struct module *module = NULL;
    enum compiler_status status =
        read_record(path, &record) ? read_module(target, path, &module, log) : COMPILER_BAD_INPUT;
    if (status == COMPILER_OK && !is_intact(module, &record, path)) {
        module_release(module);
        status = COMPILER_BAD_INPUT;
    }
    if (status == COMPILER_OK)
        *variant =
            (struct saved_variant){module, &module_describe(module)->kernels[record.kernel_index],
                                   record.specialization, module->binary.target_id != target->isa->binary_id};
    else if (status == COMPILER_BAD_INPUT)
        bytes_print(log, "error: %s is not a variant that this build of Weft has saved\n", path);
    return status;
}
