/* The disk cache: one file per key, shared by all of a user's processes. Any failure counts as a miss. */
#pragma once

#include "compiler/module/digest.h"

/* Returns whether the key was found. `value` must be empty, and the caller frees it after a hit. */
bool cache_load(const struct digest *key, struct bytes *value);
void cache_store(const struct digest *key, struct span value);

/* Keeps a program's text as a plain file, for debuggers, and gives its path. The file counts as an entry. */
bool cache_keep_source(struct span source, struct bytes *path);
