/* Creates and destroys Weft's OpenGL contexts, and runs tasks in them on the OpenGL thread. */
#include "runtime/gl/share.h"

#include "runtime/core/error.h"
#include "runtime/core/helper_thread.h"

#include <CL/cl_gl.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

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

/* ---- Exits. OpenGL's driver frees its state in exit handlers, and crashes if a thread is inside it. ---- */

enum { EXIT_WAIT_MILLISECONDS = 2000 };

/* The OpenGL thread sets `is_in_driver` and then reads `is_exiting`, and the exiting thread does the reverse.
 */
static atomic_bool is_in_driver, is_exiting;

static void close_driver(int status, void *unused)
{
    (void)status, (void)unused;
    if (atomic_exchange(&is_exiting, true) || helper_thread_is_caller(GL_THREAD))
        return;
    for (int i = 0; is_in_driver && i < EXIT_WAIT_MILLISECONDS; i++)
        usleep(1000);
}

static void forget_gl_thread(void)
{
    is_in_driver = false;
}

static bool enter_driver(void)
{
    is_in_driver = true;
    if (is_exiting)
        is_in_driver = false;
    return is_in_driver;
}

/* Handlers run newest first, and the driver registers some on first use of its parts. So this registers its
 * own again, ever more rarely. */
static void leave_driver(void)
{
    static uint64_t uses;
    if (!uses)
        pthread_atfork(NULL, NULL, forget_gl_thread);
    if (is_power_of_two(++uses))
        on_exit(close_driver, NULL);
    is_in_driver = false;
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
    if (enter_driver()) {
        if (current == share)
            leave_current();
        share->system->destroy_context(share->display, share->context);
        leave_driver();
    }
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
    const char *failure;
};

static void open_in_driver(struct opening *opening)
{
    struct gl_share *share = opening->share;
    opening->failure = "its library is not installed";
    if (!share->system->load())
        return;
    opening->failure = "it cannot make an OpenGL 3.2 context that shares with the given one";
    share->context =
        share->system->create_context(share->display, share->named_context, note_display_closing);
    if (!share->context)
        return;
    list_append(&shares, &share->in_shares);
    if (!enter(share) || !find_functions(share))
        return;
    share->gl.PixelStorei(GL_PACK_ALIGNMENT, 1);
    share->gl.PixelStorei(GL_UNPACK_ALIGNMENT, 1);
    opening->failure = NULL;
}

static void open_share(void *argument)
{
    struct opening *opening = argument;
    opening->failure = "the process is exiting";
    if (!enter_driver())
        return;
    open_in_driver(opening);
    leave_driver();
}

bool gl_share_run_here(struct gl_share *share, gl_task *task, void *argument)
{
    WEFT_ASSERT(helper_thread_is_caller(GL_THREAD));
    if (!enter_driver())
        return false;
    bool is_current = enter(share);
    if (is_current) {
        share->gl.GetError(); /* An earlier task's error must not count for this one. */
        task(&share->gl, argument);
    }
    leave_driver();
    return is_current;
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
    created->named_context = request.context;
    mutex_init(&created->mapping_lock, LOCK_GL_MAPPING);
    struct opening opening = {created, "the OpenGL thread cannot be started"};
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
    if (!share)
        return;
    call_on_gl_thread(close_share, share);
    mutex_destroy(&share->mapping_lock);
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
    return refuse(context, CL_INVALID_OPERATION,
                  "the display of the OpenGL context has been closed, or the process is exiting");
}
