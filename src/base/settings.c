/* The WEFT_* environment variables. */
#include "base/settings.h"

#include "base/log.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>

const char *setting_text(const char *name)
{
    const char *text = secure_getenv(name);
    return text && *text ? text : NULL;
}

uint64_t setting_number(const char *name, uint64_t lowest, uint64_t highest, uint64_t fallback)
{
    const char *text = setting_text(name);
    if (!text)
        return fallback;

    char *end = NULL;
    errno = 0;
    uint64_t value = strtoull(text, &end, 10);
    if (!errno && !*end && *text != '-' && value >= lowest && value <= highest)
        return value;
    log_print(LOG_ERROR, "%s=%s is ignored: expected a number from %" PRIu64 " to %" PRIu64, name, text,
              lowest, highest);
    return fallback;
}

uint64_t setting_memory(const char *name, uint64_t present)
{
    enum { LEAST_MEBIBYTES = 128 };
    uint64_t allowed = setting_number(name, LEAST_MEBIBYTES, UINT32_MAX, UINT32_MAX) << 20;
    return MIN(present, allowed);
}
