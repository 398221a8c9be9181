/* Makes the loads of read-only memory in PTX text fetch 256 bytes into the L2 cache on a miss. LLVM has no
 * way to ask for that. It helps a kernel that streams through many arrays at once.
 *
 *     ld.global.nc.b32 %r1, [%rd1];    =>    ld.global.nc.L2::256B.b32 %r1, [%rd1]; */
#include "compiler/targets/nvptx/nvptx.h"

#include <string.h>

enum { LEAST_CAPABILITY = 80 };

/* Returns where the type of the next such load begins, or NULL. A load in inline assembly that has a cache
 * hint of its own is passed over. */
static const char *next_load_type(const char *text)
{
    static const char load[] = "\tld.global.nc.";
    while ((text = strstr(text, load))) {
        text += strlen(load);
        if (*text && strchr("vbusf", *text))
            return text;
    }
    return NULL;
}

void nvptx_add_prefetches(struct job *job, struct bytes *ptx)
{
    const char *rest = bytes_text(ptx);
    bool can_prefetch = nvptx_capability(job->target) >= LEAST_CAPABILITY && next_load_type(rest);
    nvptx_job_facts(job)->can_prefetch = can_prefetch;
    if (!can_prefetch || !(job->specialization->tuning_flags & TUNING_WIDE_FETCHES))
        return;

    struct bytes text = {0};
    for (const char *type; (type = next_load_type(rest)); rest = type)
        bytes_print(&text, "%.*sL2::256B.", (int)(type - rest), rest);
    bytes_print(&text, "%s", rest);
    bytes_free(ptx);
    *ptx = text;
}
