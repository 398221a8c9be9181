/* The files that a compilation sees: the embedded headers first, then the host's. Every look-up on the host
 * is recorded, the failed ones too, so that the cache can tell when its result is stale. */
#pragma once

#include "base/arena.h"
#include "compiler/compiler.h"
#include "compiler/module/serialize.h"

enum include_kind { INCLUDE_MISSING, INCLUDE_FOLDER, INCLUDE_FILE, INCLUDE_TOO_LARGE };

struct include {
    enum include_kind kind;
    const char *path;
    struct span text;       /* followed by a NUL */
    uint64_t device, inode; /* equal for the same file or folder under two names */
};

struct includes {
    struct arena *arena;
    ARRAY(struct include) embedded;
    ARRAY(struct include) seen;
    size_t total_size;
    struct bytes record;
    bool uses_clock; /* the result holds the date or the time, so it is stale at once */
};

/* The first of two headers with the same name wins. */
void includes_embed(struct includes *includes, const char *name, struct span text);

struct include includes_find(struct includes *includes, const char *path);

/* Whether every look-up in a record would give the same answer now. */
bool includes_are_unchanged(struct span record);
