/* A file that a setting names and that any number of threads and processes append whole records to. Nothing
 * is buffered, so a crash loses nothing. */
#pragma once

#include "base/bytes.h"

#include <stdatomic.h>

/* A log is defined by its first three members; `state` starts as 0. */
struct append_log {
    const char *setting;       /* The name of the setting, for messages. */
    const char *(*path)(void); /* Returns the file's path, or an empty text for no file. */
    const char *preamble;      /* The text that a new file starts with. */
    /* It is 0 until the first use, and then the descriptor plus 1, or -1 for no file. */
    atomic_int state;
};

/* Whether the log has a file. The first call opens it. */
bool append_log_is_on(struct append_log *log);

/* Appends the record in one write, if the log has a file, and frees the record. */
void append_log_append(struct append_log *log, struct bytes *record);
