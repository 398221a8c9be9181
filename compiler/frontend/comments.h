/* Refuses a `//` comment that takes a line of code with it because of its encoding. In GBK, Big5 and
 * Shift JIS the second byte of a character can be a backslash, which joins two lines. */
#pragma once

#include <clang/Lex/Preprocessor.h>

void comments_watch(clang::Preprocessor &preprocessor);
