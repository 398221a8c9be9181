/* Starts the user's program on Weft. */
#pragma once

#include "cli/command.h"

#include <stdio.h>

struct outcome {
    int status;       /* The exit status, as a shell would give it. */
    FILE *records;    /* What Weft recorded in all of the program's processes, or NULL if it made no file. */
    const char *path; /* The path of that file. The driver may have saved other files beside it. */
};

/* Runs the program to its end, with the variable `path_setting` naming a new file. Ends the command if
 * the program cannot be started. With --json or --emit, the program's standard output goes to standard error.
 */
struct outcome program_watch(const struct request *request, const char *path_setting);

/* Removes the files of the records, as the command's exit does too. `records` stays readable. */
void program_remove_records(void);
