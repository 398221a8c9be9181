/* Reads and replaces whole files. */
#pragma once

#include "base/bytes.h"

#include <sys/stat.h>

/* Appends a regular file of at most `limit` bytes to `contents`. `status` is filled in if the path can be
 * opened at all, and zeroed otherwise. Never waits on a pipe or a device. */
bool file_read(const char *path, size_t limit, struct bytes *contents, struct stat *status);

/* Writes a file that only its owner can read, making the folders on its path. Readers see all of the old
 * contents or all of the new. */
bool file_replace(const char *path, const void *data, size_t size);
