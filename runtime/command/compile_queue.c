/* Compiles the code of enqueued launches, so that an enqueue need not wait for the compiler and the kernels
 * of successive launches compile side by side.
 *
 * Only code that a launch needs is compiled, so the threads have the application's priority. The launches of
 * one kernel form a batch, which one thread prepares in order: most of them need the same variant, and would
 * only keep further threads waiting for it. A thread ends when no batch is left. */
#include "runtime/command/compile_queue.h"

#include "base/mutex.h"
#include "base/os.h"
#include "base/thread.h"
#include "runtime/command/schedule.h"
#include "runtime/core/error.h"

#include <stdlib.h>

/* The threads dispatch commands and may call the application's error callback, so they get an ordinary stack.
 * Their number is limited because a compilation may take hundreds of megabytes. */
enum { STACK_SIZE = 8 << 20, MAX_THREADS = 8 };

struct batch {
    struct batch *next;
    const struct kernel_description *kernel;
    struct deferred_call *first, *last; /* These are in the commands. */
    bool is_taken;
};

/* Guards the variables below and the batches, of which the oldest is first. */
static struct mutex lock = MUTEX_INITIALIZER(LOCK_COMPILE_QUEUE);
static struct batch *batches;
static uint32_t thread_count;

static void prepare(cl_event command)
{
    struct device *backend = command->queue->device->backend;
    struct launch_op *launch = &command->operations->op.launch;
    struct bytes log = {0};
    launch->may_defer = false;
    enum device_status status = backend->functions->prepare_launch(backend, launch, &log);

    /* Once the command is scheduled it may end, and a sub-device may be freed. A root device never is. */
    struct device *root = command->queue->device->root->backend;
    schedule_compiled(command, report_device_log(command->context, status, &log));
    if (root->functions->end_deferral)
        root->functions->end_deferral(root);
}

/* Returns the link to a kernel's batch, or the link at the end of the list. */
static struct batch **link_of(const struct kernel_description *kernel)
{
    struct batch **link = &batches;
    while (*link && (*link)->kernel != kernel)
        link = &(*link)->next;
    return link;
}

static struct batch *take_batch(void)
{
    struct batch *batch = batches;
    while (batch && batch->is_taken)
        batch = batch->next;
    if (batch)
        batch->is_taken = true;
    return batch;
}

static void run_batches(void *unused)
{
    (void)unused;
    mutex_lock(&lock);
    for (struct batch *batch; (batch = take_batch());) {
        for (struct deferred_call *call; (call = batch->first);) {
            batch->first = call->next;
            mutex_unlock(&lock);
            prepare(CONTAINER_OF(call, struct _cl_event, deferred_call));
            mutex_lock(&lock);
        }
        *link_of(batch->kernel) = batch->next;
        free(batch);
    }
    thread_count--;
    mutex_unlock(&lock);
}

/* Starts a thread if the limit allows another. Returns whether there is any. */
static bool add_thread(void)
{
    struct processor_set processors;
    uint32_t most = os_get_thread_affinity(&processors) ? processor_set_count(&processors) : 1;
    if (thread_count < MIN(most, (uint32_t)MAX_THREADS) &&
        thread_start("weft-prepare", STACK_SIZE, run_batches, NULL))
        thread_count++;
    return thread_count;
}

/* Returns NULL if there is no memory or no thread for a new batch. */
static struct batch *batch_of(const struct kernel_description *kernel)
{
    struct batch **link = link_of(kernel);
    if (!*link && add_thread() && (*link = calloc(1, sizeof **link)))
        (*link)->kernel = kernel;
    return *link;
}

void compile_queue_add(cl_event command)
{
    struct deferred_call *call = &command->deferred_call;
    call->next = NULL;
    mutex_lock(&lock);
    struct batch *batch = batch_of(command->operations->op.launch.kernel);
    if (batch) {
        *(batch->first ? &batch->last->next : &batch->first) = call;
        batch->last = call;
    }
    mutex_unlock(&lock);
    if (!batch)
        prepare(command);
}

void compile_queue_reset_after_fork(void)
{
    lock = (struct mutex)MUTEX_INITIALIZER(LOCK_COMPILE_QUEUE);
    batches = NULL;
    thread_count = 0;
}
