/* The WEFT_* environment variables. docs/settings.md lists them all. */
#pragma once

#include "base/common.h"

/* Returns NULL when the variable is unset or empty. */
const char *setting_text(const char *name);

/* A whole number in [lowest, highest]. Anything else is logged and gives `fallback`. */
uint64_t setting_number(const char *name, uint64_t lowest, uint64_t highest, uint64_t fallback);

/* The bytes of `present` that a variable, in mebibytes, allows a device. */
uint64_t setting_memory(const char *name, uint64_t present);
