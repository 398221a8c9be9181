/* Refuses a `//` comment that continues onto a line of code only because of its encoding. In GBK, Big5 and
 * Shift JIS the second byte of a character can be that of a backslash, which joins two lines. */
#pragma once

#include <clang/Lex/Preprocessor.h>

/* Makes the preprocessor report such a comment as an error. */
void comments_watch(clang::Preprocessor &preprocessor);
