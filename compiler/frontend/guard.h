/* Enforces the limits on a source. It counts the tokens that Clang reads, and stops Clang before a source can
 * overflow the stack or expand without end. docs/limits.md states the limits. */
#pragma once

#include <clang/Lex/Preprocessor.h>

/* Installs the checks. Past a limit they report an error and end the input, so that Clang returns normally
 * and frees its memory. `stack_size` is that of the calling thread. */
void guard_install(clang::Preprocessor &preprocessor, size_t stack_size);
