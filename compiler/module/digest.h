/* BLAKE3 digests, for checksums and for the keys of the cache. */
#pragma once

#include "compiler/compiler.h"
#include "compiler/module/serialize.h"

#include <llvm-c/blake3.h>

struct digest {
    uint8_t bytes[32];
};

struct digest digest_of(const void *data, size_t size);

/* Returns the linker's build id of this library, which changes whenever its code does. */
struct span digest_build_id(void);

/* A key is the digest of a list of parts. */
struct key_builder {
    llvm_blake3_hasher hasher;
};

/* Starts a key with `purpose`, the build id and every setting that may affect generated code. */
void key_start(struct key_builder *key, const char *purpose);
void key_add(struct key_builder *key, const void *data, size_t size);
void key_add_text(struct key_builder *key, const char *text);
void key_add_target(struct key_builder *key, const struct compiler_target *target);
struct digest key_finish(struct key_builder *key);
