/* Looks up an extension or a feature in a target's lists. Both front ends decide by these lists what a
 * program may use. */
#include "compiler/compiler.h"

#include <string.h>

static bool is_listed(const struct capability *list, const char *name)
{
    for (; list->name; list++)
        if (!strcmp(list->name, name))
            return true;
    return false;
}

bool compiler_target_has(const struct compiler_target *target, const char *name)
{
    return is_listed(target->extensions, name) || is_listed(target->features, name);
}
