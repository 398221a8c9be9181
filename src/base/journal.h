/* A file that a setting names and that any number of threads and processes append whole records to. Nothing
 * is buffered, so a crash loses nothing. */
#pragma once

#include "base/bytes.h"

#include <stdatomic.h>

/* Starts zeroed but for the first three members. */
struct journal {
    const char *setting;       /* its name, for messages */
    const char *(*path)(void); /* gives an empty text if there is to be no file */
    const char *preamble;      /* what an empty file gets first */
    atomic_int state;          /* 0 until the first use; then the descriptor plus 1, or -1 */
};

bool journal_is_on(struct journal *journal);

/* Frees the record. */
void journal_append(struct journal *journal, struct bytes *record);
