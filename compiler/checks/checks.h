/* The state and the functions that the files of pass_add_checks share. builtins/checks.cl has the code
 * that runs in the kernel. */
#pragma once

#include "base/map.h"
#include "compiler/abi/check_abi.h"
#include "compiler/ir/ir.h"
#include "compiler/pipeline/job.h"

/* The origin of a pointer describes the object that it is derived from. The first fields are in the order
 * of struct check_argument. */
enum origin_field {
    ORIGIN_OFFSET,
    ORIGIN_SIZE,
    ORIGIN_WRITABLE_SIZE,
    ORIGIN_PLACE, /* the offset among the shadowed bytes of local memory, or -1 */
    ORIGIN_NAME,
    ORIGIN_FIELD_COUNT,
};

struct origin {
    LLVMValueRef fields[ORIGIN_FIELD_COUNT];
};

/* An argument or a local variable. A pointer that is loaded from memory is compared with each of these to
 * find its origin. */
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
    LLVMValueRef body_start; /* code that is inserted before this runs first, and once */
    LLVMValueRef state;      /* the struct state of builtins/checks.cl */
    LLVMValueRef report, shadow_offset;
    uint64_t static_shadowed_size; /* of the local variables, which follow the local arguments */
    unsigned granule_shift;        /* every access to local memory covers whole granules */
    bool shadows_groups, finds_races;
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

/* These create constants: a struct check_site for the source line of `instruction`, and a name. */
LLVMValueRef checks_site(struct checks *checks, LLVMValueRef instruction, unsigned access);
LLVMValueRef checks_name(struct checks *checks, const char *name, size_t length);

/* ---- origins.c ---- */

/* Fills in `objects` and `static_shadowed_size`. */
void checks_list_objects(struct checks *checks);

/* Returns the origin of a pointer, as values that are available wherever the pointer is. It moves the
 * builder. */
struct origin checks_origin(struct checks *checks, LLVMValueRef pointer);

/* ---- accesses.c ---- */

/* Sets `granule_shift` and `finds_races`. Returns whether any of the instructions may access local memory. */
bool checks_survey_local_memory(struct checks *checks, const LLVMValueRef *instructions, size_t count);

/* checks_follow_access must see all accesses before checks_guard_access sees any, because guarding a load
 * replaces the pointer that it loads. */
void checks_follow_access(struct checks *checks, LLVMValueRef instruction);
void checks_guard_access(struct checks *checks, LLVMValueRef instruction);
