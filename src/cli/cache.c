/* `weft cache`: shows or clears the disk cache. It counts and deletes only files whose names Weft could have
 * made. */
#include "base/cache_folder.h"
#include "cli/command.h"
#include "cli/output.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

struct usage {
    uint64_t files, bytes;
};

/* Counts the cache's entries, and deletes them if asked. Another process may delete entries meanwhile. */
static struct usage visit_entries(const char *path, bool deletes)
{
    struct usage usage = {0};
    DIR *folder = opendir(path);

    if (!folder && errno != ENOENT)
        output_fail(EXIT_FAULT, "cannot read %s: %s", path, strerror(errno));
    if (!folder)
        return usage;
    for (const struct dirent *file; (file = readdir(folder));) {
        struct stat status;
        if (!cache_folder_is_entry(file->d_name) ||
            fstatat(dirfd(folder), file->d_name, &status, AT_SYMLINK_NOFOLLOW) || S_ISDIR(status.st_mode))
            continue;
        if (deletes && unlinkat(dirfd(folder), file->d_name, 0) && errno != ENOENT)
            output_fail(EXIT_FAULT, "cannot delete %s/%s: %s", path, file->d_name, strerror(errno));
        usage.files++;
        usage.bytes += status.st_size;
    }
    closedir(folder);
    return usage;
}

int command_cache(const struct request *request)
{
    const char *verb = request->operands[0];
    struct bytes path = {0};

    if (verb && strcmp(verb, "clear") != 0)
        output_fail(EXIT_USAGE, "`weft cache` takes `clear` or nothing, not '%s'", verb);
    if (!cache_folder_path(&path))
        output_fail(EXIT_FAULT, "there is no cache: neither XDG_CACHE_HOME nor HOME names a folder");

    struct usage usage = visit_entries(path.data, verb != NULL);
    const char *amount =
        arena_print(&lasting, "%s, %s", text_of_count(usage.files, "file"), text_of_size(usage.bytes));
    uint64_t limit = cache_folder_limit();
    if (request->json)
        printf("{\"folder\":%s,\"files\":%" PRIu64 ",\"bytes\":%" PRIu64 ",\"limit\":%" PRIu64
               ",\"cleared\":%s}\n",
               text_as_json(path.data), usage.files, usage.bytes, limit, verb ? "true" : "false");
    else if (verb)
        printf("Deleted from %s: %s\n", path.data, amount);
    else
        printf("Folder: %s\nHolds:  %s\nLimit:  %s (WEFT_CACHE_SIZE)\n", path.data, amount,
               limit ? text_of_size(limit) : "0, so the cache is off");
    bytes_free(&path);
    return 0;
}
