/* Starts the user's program on Weft. */
#pragma once

#include "cli/command.h"

#include <stdio.h>

struct outcome {
    int status;       /* as a shell gives it */
    FILE *append_log; /* what Weft recorded in all of the program's processes; NULL if it had no cause to */
};

/* Runs the program to its end, with the variable `append_log_setting` naming a new file. Ends the command if
 * the program cannot be started. With request->json, the program's standard output goes to standard error. */
struct outcome program_watch(const struct request *request, const char *append_log_setting);
