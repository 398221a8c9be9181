/* A file that a setting names and that any number of threads and processes append whole records to. Nothing
 * is buffered, so a crash loses nothing. */
#pragma once

#include "base/bytes.h"

#include <stdatomic.h>

/* Starts zeroed but for the first three members. */
struct append_log {
    const char *setting;       /* its name, for messages */
    const char *(*path)(void); /* gives an empty text if there is to be no file */
    const char *preamble;      /* what an empty file gets first */
    atomic_int state;          /* 0 until the first use; then the descriptor plus 1, or -1 */
};

bool append_log_is_on(struct append_log *append_log);

/* Frees the record. */
void append_log_append(struct append_log *append_log, struct bytes *record);
