/* Weft's OpenGL context waits for the fence, and the event ends when that context has finished. */
#include "runtime/gl/fence.h"

#include "runtime/command/schedule.h"
#include "runtime/core/error.h"
#include "runtime/gl/share.h"

#include <CL/cl_gl.h>

/* Replaces a sync object that is not valid by NULL. */
static void queue_wait(const struct gl_functions *gl, void *argument)
{
    void **sync = (void **)argument;
    if (gl->IsSync(*sync))
        gl->WaitSync(*sync, 0, GL_TIMEOUT_IGNORED);
    else
        *sync = NULL;
}

static void finish(const struct gl_functions *gl, void *argument)
{
    (void)argument;
    gl->Finish();
}

static void end_event(struct deferred_call *deferred_call)
{
    cl_event event = CONTAINER_OF(deferred_call, struct _cl_event, deferred_call);
    bool has_finished = gl_share_run_here(event->context->gl_share, finish, NULL);
    schedule_end_user_event(event, has_finished ? CL_COMPLETE : CL_INVALID_OPERATION);
    object_unref_internal(event);
}

/* No other context can wait for a fence until its own has been flushed. */
cl_int gl_fence_create_event(cl_context context, void *sync, cl_event *event)
{
    struct gl_share *share = context->gl_share;
    if (gl_caller_has_context(share))
        share->gl.Flush();
    if (!gl_share_run(share, queue_wait, (void *)&sync))
        return gl_refuse_lost_context(context);
    if (!sync)
        return refuse(context, CL_INVALID_GL_OBJECT, "sync is not a sync object of the OpenGL context");

    TRY(event_create(context, NULL, CL_COMMAND_GL_FENCE_SYNC_OBJECT_KHR, 0, event));
    object_ref_internal(*event);
    (*event)->deferred_call.run = end_event;
    helper_thread_post(GL_THREAD, &(*event)->deferred_call);
    return CL_SUCCESS;
}
