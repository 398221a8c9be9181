/* The disk cache: one file per key, shared by all of a user's processes. Whatever goes wrong is a miss. */
#pragma once

#include "compiler/module/digest.h"

/* `value` starts empty. The caller frees it after a hit. */
bool cache_load(const struct digest *key, struct bytes *value);
void cache_store(const struct digest *key, struct span value);

/* Keeps a program's text as a plain file, for debuggers, and gives its path. The file counts as an entry. */
bool cache_keep_source(struct span source, struct bytes *path);
