/* Removes the built-in functions of Clang that a device cannot run, so that __has_builtin reports them as
 * missing and a call of one is an error. */
#pragma once

#include <clang/Lex/Preprocessor.h>

/* Clang must have registered its built-in functions already. `target_accepts` is the target's
 * accepts_clang_builtin, which may be NULL. */
void clang_builtins_restrict(clang::Preprocessor &preprocessor,
                             bool (*target_accepts)(const char *name, const char *signature));
