/* Writes the strings of JSON records, for traces, reports and the `weft` command. */
#pragma once

#include "base/bytes.h"

/* Appends `text` in quotes. A byte that is not part of valid UTF-8 is taken as Latin-1. */
void json_print_text(struct bytes *out, const char *text);

/* Appends `,"name":"text"`, or nothing if `text` is NULL. */
void json_print_member(struct bytes *out, const char *name, const char *text);
