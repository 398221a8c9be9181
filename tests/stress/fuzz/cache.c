/* Fuzzes the disk cache with arbitrary bytes as an entry, and as an entry's record of included files. */
#include "compiler/module/cache.h"

#include "base/file.h"
#include "compiler/frontend/includes.h"
#include "fuzz.h"

#include <unistd.h>

static char folder[] = "/tmp/weft-fuzz-XXXXXX";
static const char entry_path[] = "weft/00000000000000000000000000000000";
static const struct digest key = {.bytes[20] = 0xff};

static void remove_folder(void)
{
    REQUIRE(!unlink(entry_path) && !rmdir("weft") && !rmdir(folder));
}

static void enter_folder(void)
{
    static bool has_entered;

    if (has_entered)
        return;
    REQUIRE(mkdtemp(folder) && !chdir(folder) && !setenv("XDG_CACHE_HOME", folder, 1) &&
            !atexit(remove_folder));
    has_entered = true;
}

static void check_entry(struct span bytes)
{
    struct bytes value = {0};

    cache_store(&key, bytes);
    REQUIRE(cache_load(&key, &value) && value.size == bytes.size &&
            !memcmp(value.data, bytes.data, bytes.size));
    bytes_free(&value);
    REQUIRE(file_replace(entry_path, bytes.data, bytes.size));
    REQUIRE(!cache_load(&key, &value));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *copy = exact_copy(data, size, 0);

    enter_folder();
    check_entry((struct span){copy, size});
    /* Without slashes and dots, the record's paths stay in the fuzzer's own folder. */
    for (size_t i = 0; i < size; i++)
        if (copy[i] == '/' || copy[i] == '.')
            copy[i] = '_';
    REQUIRE(!includes_are_unchanged((struct span){copy, size}) || size == 0 || size > sizeof(struct digest));
    free(copy);
    return 0;
}
