/* Watches the tokens that Clang reads, and stops it before any source can overflow the stack or expand
 * without end. docs/limits.md states the limits. */
#pragma once

#include <clang/Lex/Preprocessor.h>
#include <csetjmp>

/* Past a limit it reports an error and jumps to `stop`. Clang's objects can then only be destroyed. */
void guard_install(clang::Preprocessor &preprocessor, size_t stack_size, std::jmp_buf &stop);
