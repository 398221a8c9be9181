/* Reads the one-line JSON records of the driver's traces and reports. It is not a general JSON parser. */
#pragma once

#include "base/bytes.h"

/* Returns the first member of this name, at any depth, on the line that starts at `record`; 0 if there is
 * none. */
double json_number(const char *record, const char *name);

/* Finds a string member as json_number finds a number. The string replaces the contents of `text` and is
 * returned; it is empty if there is no such member. */
const char *json_text(const char *record, const char *name, struct bytes *text);
