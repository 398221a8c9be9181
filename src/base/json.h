/* The little JSON that Weft needs: it writes records of one line, and reads its own back. */
#pragma once

#include "base/bytes.h"

/* Appends `text` in quotes. A byte that is not part of valid UTF-8 is taken as Latin-1. */
void json_print_text(struct bytes *out, const char *text);

/* Appends `,"name":"text"`, or nothing if `text` is NULL. */
void json_print_member(struct bytes *out, const char *name, const char *text);

/* The first member of this name on the line that starts at `record`, at any depth; 0 if there is none. */
double json_number(const char *record, const char *name);

/* The same for a string, which replaces the contents of `text` and is returned; empty if there is none. */
const char *json_text(const char *record, const char *name, struct bytes *text);
