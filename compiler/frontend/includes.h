/* Finds the files that a compilation includes: first among the embedded headers, then in the host's file
 * system. Every look-up in the file system is recorded, even a failed one, so that the cache can tell when a
 * compiled program is out of date. */
#pragma once

#include "base/arena.h"
#include "compiler/compiler.h"
#include "compiler/module/serialize.h"

enum include_kind { INCLUDE_MISSING, INCLUDE_FOLDER, INCLUDE_FILE, INCLUDE_TOO_LARGE };

struct include {
    enum include_kind kind;
    const char *path;
    struct span text;       /* The contents of a file, followed by a NUL. */
    uint64_t device, inode; /* These identify a file or folder, whichever path led to it. */
};

struct includes {
    struct arena *arena;
    ARRAY(struct include) embedded; /* The headers that are in memory. */
    ARRAY(struct include) seen;     /* The look-ups in the file system so far. */
    size_t total_size;              /* The size of the files in `seen` together. */
    struct bytes record;            /* The path, the kind and a digest of each entry of `seen`. */
    bool uses_clock;                /* The program contains the date or the time, so it cannot be cached. */
};

/* Adds a header that is in memory. If two have the same name, the first is used. */
void includes_embed(struct includes *includes, const char *name, struct span text);

/* Looks up a path. Within one compilation, the same path always gives the same result. */
struct include includes_find(struct includes *includes, const char *path);

/* Whether every look-up in a record would give the same answer now. */
bool includes_are_unchanged(struct span record);
