/* Creates and destroys Weft's OpenGL contexts, and runs tasks in them on the OpenGL thread. */
#include "runtime/gl/share.h"

#include "runtime/core/error.h"
#include "runtime/core/helper_thread.h"

#include <CL/cl_gl.h>
#include <semaphore.h>
#include <stdlib.h>

/* Only the OpenGL thread uses these. */
static struct list shares = LIST_INITIALIZER(shares);
static _Thread_local struct gl_share *current;

struct awaited_call {
    struct deferred_call deferred_call;
    void (*function)(void *argument);
    void *argument;
    sem_t ended;
};

static void run_awaited_call(struct deferred_call *deferred_call)
{
    struct awaited_call *call = CONTAINER_OF(deferred_call, struct awaited_call, deferred_call);
    call->function(call->argument);
    sem_post(&call->ended);
}

/* Returns false, without a call, if the thread cannot be started. */
static bool call_on_gl_thread(void (*function)(void *), void *argument)
{
    if (helper_thread_is_caller(GL_THREAD)) {
        function(argument);
        return true;
    }
    if (!helper_thread_start(GL_THREAD))
        return false;
    struct awaited_call call = {{.run = run_awaited_call}, function, .argument = argument};
    sem_init(&call.ended, 0, 0);
    helper_thread_post(GL_THREAD, &call.deferred_call);
    while (sem_wait(&call.ended))
        continue;
    sem_destroy(&call.ended);
    return true;
}

/* ---- On the OpenGL thread ---- */

static void leave_current(void)
{
    if (current)
        current->system->make_current(current->display, NULL);
    current = NULL;
}

static bool enter(struct gl_share *share)
{
    if (current == share)
        return true;
    leave_current();
    if (share->context && share->system->make_current(share->display, share->context))
        current = share;
    return current;
}

static void close_share(void *argument)
{
    struct gl_share *share = argument;
    if (!share->context)
        return;
    if (current == share)
        leave_current();
    share->system->destroy_context(share->display, share->context);
    share->context = NULL;
    list_remove(&share->in_shares);
}

static void close_shares_of(void *display)
{
    LIST_FOR_EACH (link, &shares) {
        struct gl_share *share = CONTAINER_OF(link, struct gl_share, in_shares);
        if (share->display == display)
            close_share(share);
    }
}

/* Programs often close their display before they release their OpenCL objects. */
static void note_display_closing(void *display)
{
    call_on_gl_thread(close_shares_of, display);
}

static bool find_functions(struct gl_share *share)
{
#define FIND(result, name, parameters) \
    (share->gl.name = (__typeof__(share->gl.name))share->system->find_function("gl" #name)) &&
    return GL_FUNCTIONS(FIND) true;
#undef FIND
}

struct opening {
    struct gl_share *share;
    void *shared;
    const char *failure;
};

static void open_share(void *argument)
{
    struct opening *opening = argument;
    struct gl_share *share = opening->share;
    opening->failure = "its library is not installed";
    if (!share->system->load())
        return;
    opening->failure = "it cannot make an OpenGL 3.2 context that shares with the given one";
    share->context = share->system->create_context(share->display, opening->shared, note_display_closing);
    if (!share->context)
        return;
    list_append(&shares, &share->in_shares);
    if (!enter(share) || !find_functions(share))
        return;
    share->gl.PixelStorei(GL_PACK_ALIGNMENT, 1);
    share->gl.PixelStorei(GL_UNPACK_ALIGNMENT, 1);
    opening->failure = NULL;
}

bool gl_share_run_here(struct gl_share *share, gl_task *task, void *argument)
{
    WEFT_ASSERT(helper_thread_is_caller(GL_THREAD));
    if (!enter(share))
        return false;
    share->gl.GetError(); /* An earlier task's error must not count for this one. */
    task(&share->gl, argument);
    return true;
}

struct task_call {
    struct gl_share *share;
    gl_task *task;
    void *argument;
    bool has_run;
};

static void run_task(void *argument)
{
    struct task_call *call = argument;
    call->has_run = gl_share_run_here(call->share, call->task, call->argument);
}

/* ---- On any thread ---- */

cl_int gl_share_create(struct gl_request request, struct gl_share **share)
{
    struct gl_share *created = calloc(1, sizeof *created);
    if (!created)
        return refuse_no_memory(NULL);
    created->system = request.system;
    created->display = request.display;
    struct opening opening = {created, request.context, "the OpenGL thread cannot be started"};
    call_on_gl_thread(open_share, &opening);
    if (opening.failure) {
        gl_share_destroy(created);
        return refuse(NULL, CL_INVALID_GL_SHAREGROUP_REFERENCE_KHR, "Weft cannot share through %s: %s",
                      request.system->name, opening.failure);
    }
    *share = created;
    return CL_SUCCESS;
}

void gl_share_destroy(struct gl_share *share)
{
    if (share)
        call_on_gl_thread(close_share, share);
    free(share);
}

bool gl_share_run(struct gl_share *share, gl_task *task, void *argument)
{
    struct task_call call = {share, task, argument, false};
    call_on_gl_thread(run_task, &call);
    return call.has_run;
}

void gl_finish_caller(const struct gl_share *share)
{
    if (gl_caller_has_context(share))
        share->gl.Finish();
}

cl_int gl_refuse_lost_context(cl_context context)
{
    return refuse(context, CL_INVALID_OPERATION, "the display of the OpenGL context has been closed");
}
