/* Whole files, and the folder of the disk cache. */
#pragma once

#include "base/bytes.h"

#include <sys/stat.h>

/* Appends a regular file of at most `limit` bytes to `contents`. `status` is filled in if the path can be
 * opened at all, and zeroed otherwise. Never waits on a pipe or a device. */
bool file_read(const char *path, size_t limit, struct bytes *contents, struct stat *status);

/* Writes a file that only its owner can read, making the folders on its path. Readers see all of the old
 * contents or all of the new. */
bool file_replace(const char *path, const void *data, size_t size);

/* Appends $XDG_CACHE_HOME/weft, or else ~/.cache/weft, to `path`. False if there is neither. */
bool file_cache_folder(struct bytes *path);

/* In bytes. 0 turns the cache off. */
uint64_t file_cache_limit(void);

/* The name of every file that Weft puts in that folder starts with this many hexadecimal digits. */
enum { CACHE_NAME_LENGTH = 32 };
bool file_is_cache_entry(const char *name);
