/* Reports a broken invariant. */
#include "base/assert.h"

#include "base/log.h"

#include <stdlib.h>

bool assertions_are_on;

void assertion_failed(const char *condition, const char *file, int line)
{
    log_write("%s:%d: internal error: the assertion '%s' failed", file, line, condition);
    abort();
}
