/* The checks that WEFT_CHECK compiles into kernels: what their parts share. builtins/checks.cl has their
 * other half. */
#pragma once

#include "base/map.h"
#include "compiler/abi/check_abi.h"
#include "compiler/ir/ir.h"
#include "compiler/pipeline/job.h"

/* What is known of the object that a pointer is derived from. It starts as struct check_argument does. */
enum origin_field {
    ORIGIN_OFFSET,
    ORIGIN_SIZE,
    ORIGIN_WRITABLE_SIZE,
    ORIGIN_PLACE, /* among the watched bytes of local memory, or -1 */
    ORIGIN_NAME,
    ORIGIN_FIELD_COUNT,
};

struct origin {
    LLVMValueRef fields[ORIGIN_FIELD_COUNT];
};

/* An argument or a local variable: what a pointer that comes out of memory may be found to point into. */
struct check_object {
    LLVMValueRef pointer;
    struct origin origin;
};

struct checks {
    struct job *job;
    LLVMValueRef work_item;
    LLVMBuilderRef builder;
    LLVMTargetDataRef layout;
    LLVMTypeRef i32, i64;
    LLVMValueRef body_start; /* what is put before this runs first, once */
    LLVMValueRef state;      /* the struct state of builtins/checks.cl */
    LLVMValueRef report, shadow_offset;
    uint64_t static_watched_size; /* the local variables lie after the arguments among the watched bytes */
    unsigned granule_shift;       /* every access to local memory covers whole granules */
    bool watches_groups, finds_races;
    uint32_t site_count;
    ARRAY(struct check_object) objects;
    struct map origins, files;
};

static inline LLVMValueRef checks_i32(const struct checks *checks, uint32_t value)
{
    return LLVMConstInt(checks->i32, value, false);
}

static inline LLVMValueRef checks_i64(const struct checks *checks, uint64_t value)
{
    return LLVMConstInt(checks->i64, value, false);
}

/* ---- calls.c ---- */

/* Calls a function of builtins/checks.cl with the state and then these arguments. */
#define CHECKS_CALL(checks, name, ...)                                        \
    checks_call(checks, name, (LLVMValueRef[]){(checks)->state, __VA_ARGS__}, \
                COUNT_OF(((LLVMValueRef[]){(checks)->state, __VA_ARGS__})))
void checks_call(struct checks *checks, const char *name, LLVMValueRef *arguments, unsigned count);

/* A struct check_site for the line of `instruction`, and a name, both in constant memory. */
LLVMValueRef checks_site(struct checks *checks, LLVMValueRef instruction, unsigned access);
LLVMValueRef checks_name(struct checks *checks, const char *name, size_t length);

/* ---- origins.c ---- */

/* Fills in `objects` and `static_watched_size`. */
void checks_list_objects(struct checks *checks);

/* Moves the builder. The values are there wherever the pointer is. */
struct origin checks_origin(struct checks *checks, LLVMValueRef pointer);

/* ---- accesses.c ---- */

/* Sets `granule_shift` and `finds_races`. Returns whether any of the instructions may access local memory. */
bool checks_survey_local_memory(struct checks *checks, const LLVMValueRef *instructions, size_t count);

/* All accesses are followed before any is guarded, which replaces the pointers that it loads. */
void checks_follow_access(struct checks *checks, LLVMValueRef instruction);
void checks_guard_access(struct checks *checks, LLVMValueRef instruction);
