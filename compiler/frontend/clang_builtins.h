/* Takes from Clang the built-in functions that a device cannot run, so that __has_builtin denies them and a
 * call of one is an error. */
#pragma once

#include <clang/Lex/Preprocessor.h>

/* Clang must have registered its built-in functions already. */
void clang_builtins_restrict(clang::Preprocessor &preprocessor,
                             bool (*target_accepts)(const char *name, const char *signature));
