/* The place, the size limit and the file names of the disk cache, which the compiler and `weft cache` share.
 */
#pragma once

#include "base/bytes.h"

/* Appends $XDG_CACHE_HOME/weft, or else ~/.cache/weft, to `path`. Returns false if neither is defined. */
bool cache_folder_path(struct bytes *path);

/* The most bytes that the folder may hold. A limit of 0 turns the cache off. */
uint64_t cache_folder_limit(void);

/* The name of every file that Weft puts in the folder starts with this many hexadecimal digits. */
enum { CACHE_NAME_LENGTH = 32 };
bool cache_folder_is_entry(const char *name);
