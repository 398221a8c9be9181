/* The disk cache. An entry is its value followed by a checksum of the key and the value. Entries are
 * replaced atomically, so no lock is needed. The least recently used entries are evicted first. */
#include "compiler/module/cache.h"

#include "base/cache_folder.h"
#include "base/file.h"
#include "base/settings.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum {
    BLOCK_SIZE = 4096,       /* what a file takes at least */
    CHECKS_PER_FILLING = 16, /* how often the size is checked while the limit's worth is written */
    USE_RESOLUTION_S = 3600, /* a hit marks its entry as used no more often */
};

struct entry {
    char name[CACHE_NAME_LENGTH + 16];
    uint64_t size;
    struct timespec used;
};

static bool entry_path(const struct digest *key, struct bytes *path)
{
    if (!cache_folder_path(path))
        return false;
    bytes_print(path, "/");
    for (size_t i = 0; i < CACHE_NAME_LENGTH / 2; i++)
        bytes_print(path, "%02x", key->bytes[i]);
    return !path->failed;
}

static struct digest checksum(const struct digest *key, struct span value)
{
    struct key_builder sum;
    llvm_blake3_hasher_init_keyed(&sum.hasher, key->bytes);
    key_add(&sum, value.data, value.size);
    return key_finish(&sum);
}

static bool strip_checksum(const struct digest *key, struct bytes *entry)
{
    if (entry->size < sizeof(struct digest))
        return false;
    entry->size -= sizeof(struct digest);
    struct digest sum = checksum(key, span_of(entry));
    bool holds = !memcmp(&sum, entry->data + entry->size, sizeof sum);
    entry->data[entry->size] = 0;
    return holds;
}

/* Whether only this user can have written a file. Anyone can compute a checksum, so code from any other
 * file is never run. */
static bool is_private(const struct stat *status)
{
    return status->st_uid == geteuid() && !(status->st_mode & (S_IWGRP | S_IWOTH));
}

bool cache_load(const struct digest *key, struct bytes *value)
{
    /* WEFT_DUMP turns hits off, because only a real compilation has IR to dump. */
    uint64_t limit = *settings()->dump_folder ? 0 : cache_folder_limit();
    struct bytes path = {0};
    struct stat status;
    bool found = limit && entry_path(key, &path) && file_read(path.data, limit, value, &status) &&
                 is_private(&status) && strip_checksum(key, value);
    if (!found)
        bytes_free(value);
    else if (time(NULL) - status.st_mtime > USE_RESOLUTION_S)
        utimensat(AT_FDCWD, path.data, NULL, 0);
    bytes_free(&path);
    return found;
}

static int compare_newest_first(const void *left, const void *right)
{
    struct timespec a = ((const struct entry *)left)->used, b = ((const struct entry *)right)->used;
    if (a.tv_sec != b.tv_sec)
        return a.tv_sec < b.tv_sec ? 1 : -1;
    return (a.tv_nsec < b.tv_nsec) - (a.tv_nsec > b.tv_nsec);
}

/* Lists the files that Weft has named, including the temporary files of writers that were killed. */
static void list_entries(DIR *folder, struct bytes *entries)
{
    for (const struct dirent *file; (file = readdir(folder));) {
        struct entry entry = {0};
        struct stat status;
        size_t length = strlen(file->d_name);
        if (!cache_folder_is_entry(file->d_name) || length >= sizeof entry.name ||
            fstatat(dirfd(folder), file->d_name, &status, AT_SYMLINK_NOFOLLOW))
            continue;
        memcpy(entry.name, file->d_name, length + 1);
        entry.size = round_up(status.st_size + 1, BLOCK_SIZE);
        entry.used = status.st_mtim;
        bytes_append(entries, &entry, sizeof entry);
    }
}

/* Deletes the least recently used entries until the rest fit in `kept_size` bytes. */
static void trim(uint64_t kept_size)
{
    struct bytes path = {0}, list = {0};
    DIR *folder = cache_folder_path(&path) ? opendir(path.data) : NULL;
    bytes_free(&path);
    if (!folder)
        return;
    list_entries(folder, &list);
    struct entry *entries = (struct entry *)list.data;
    size_t count = list.size / sizeof *entries;
    if (count)
        qsort(entries, count, sizeof *entries, compare_newest_first);
    uint64_t total = 0;
    for (size_t i = 0; i < count; i++) {
        total += entries[i].size;
        if (total > kept_size)
            unlinkat(dirfd(folder), entries[i].name, 0);
    }
    bytes_free(&list);
    closedir(folder);
}

/* Processes share no counter of bytes written, so each write trims the cache with a probability in
 * proportion to its size. The bytes of the key that are not in the file name serve as the random number. A
 * quarter of the limit is kept free for the writes between two trims. */
static void maybe_trim(const struct digest *key, size_t written, uint64_t limit)
{
    uint64_t sample;
    memcpy(&sample, key->bytes + CACHE_NAME_LENGTH / 2, sizeof sample);
    if (sample % (limit / CHECKS_PER_FILLING + 1) < round_up(written + 1, BLOCK_SIZE))
        trim(limit - limit / 4);
}

void cache_store(const struct digest *key, struct span value)
{
    uint64_t limit = cache_folder_limit();
    if (value.size >= limit / 2)
        return;
    struct digest sum = checksum(key, value);
    struct bytes path = {0}, entry = {0};
    bytes_append(&entry, value.data, value.size);
    bytes_append(&entry, &sum, sizeof sum);
    if (!entry.failed && entry_path(key, &path) && file_replace(path.data, entry.data, entry.size))
        maybe_trim(key, entry.size, limit);
    bytes_free(&entry);
    bytes_free(&path);
}

bool cache_keep_source(struct span source, struct bytes *path)
{
    struct digest key = digest_of(source.data, source.size);
    uint64_t limit = cache_folder_limit();
    if (source.size >= limit / 2 || !entry_path(&key, path))
        return false;
    bytes_print(path, ".cl");
    if (path->failed || !file_replace(path->data, source.data, source.size))
        return false;
    maybe_trim(&key, source.size, limit);
    return true;
}

static struct digest back_end_key(const void *data, size_t size)
{
    struct key_builder key;
    key_start(&key, "back end");
    key_add(&key, data, size);
    return key_finish(&key);
}

bool compiler_cache_load(const void *key, size_t key_size, struct bytes *value)
{
    struct digest digest = back_end_key(key, key_size);
    return cache_load(&digest, value);
}

void compiler_cache_store(const void *key, size_t key_size, const void *value, size_t value_size)
{
    struct digest digest = back_end_key(key, key_size);
    cache_store(&digest, (struct span){value, value_size});
}
