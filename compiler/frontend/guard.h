/* Watches the tokens that Clang reads, and stops it before any source can overflow the stack or expand
 * without end. docs/limits.md states the limits. */
#pragma once

#include <clang/Lex/Preprocessor.h>

/* Past a limit it reports an error and ends the input there, so that Clang returns and frees its memory. */
void guard_install(clang::Preprocessor &preprocessor, size_t stack_size);
