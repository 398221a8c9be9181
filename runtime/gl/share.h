/* Weft's own OpenGL context in the application's share group. It is current only on the OpenGL thread, so
 * Weft never changes the state of the application's contexts, and needs none of them to be current. */
#pragma once

#include "base/list.h"
#include "base/mutex.h"
#include "runtime/core/context.h"
#include "runtime/gl/api.h"
#include "runtime/gl/window_system.h"

/* The OpenGL context that the properties of an OpenCL context name. All is NULL if they name none. */
struct gl_request {
    const struct window_system *system;
    void *display, *context;
};

struct gl_share {
    const struct window_system *system;
    struct gl_functions gl;
    void *named_context;       /* The application's context that the properties name. It may be gone. */
    struct mutex mapping_lock; /* Held while a GPU maps, copies or unmaps objects. */

    /* Only the OpenGL thread uses the remaining fields. */
    void *display;
    void *context; /* NULL once the display has been closed */
    struct list in_shares;
};

cl_int gl_share_create(struct gl_request request, struct gl_share **share);

/* Accepts NULL. */
void gl_share_destroy(struct gl_share *share);

/* Work for the OpenGL thread. It reports no error itself, since that would run the application's callback. */
typedef void gl_task(const struct gl_functions *gl, void *argument);

/* Both run a task with the context current, and return false if that cannot be done. The first is for the
 * OpenGL thread. The second is for any other, and waits. */
bool gl_share_run_here(struct gl_share *share, gl_task *task, void *argument);
bool gl_share_run(struct gl_share *share, gl_task *task, void *argument);

/* Whether the calling thread has an OpenGL context of its own. */
static inline bool gl_caller_has_context(const struct gl_share *share)
{
    return share->system->current_context();
}

/* Whether that context is known to be in the share group. */
static inline bool gl_caller_shares(const struct gl_share *share)
{
    return share->system->current_context() == share->named_context;
}

/* Waits for the commands of the calling thread's OpenGL context, if it has one. */
void gl_finish_caller(const struct gl_share *share);

/* Reports that a task could not run. */
cl_int gl_refuse_lost_context(cl_context context);
