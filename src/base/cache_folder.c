/* Derives the disk cache's folder and size limit from the settings. */
#include "base/cache_folder.h"

#include "base/settings.h"

#include <string.h>

bool cache_folder_path(struct bytes *path)
{
    bytes_print(path, "%s", settings()->cache_folder);
    return *settings()->cache_folder && !path->failed;
}

uint64_t cache_folder_limit(void)
{
    return (uint64_t)settings()->cache_mebibytes << 20;
}

bool cache_folder_is_entry(const char *name)
{
    return strspn(name, "0123456789abcdef") == CACHE_NAME_LENGTH;
}
