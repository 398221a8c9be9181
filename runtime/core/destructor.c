/* Destructor callbacks. */
#include "runtime/core/destructor.h"

#include "base/mutex.h"

#include <stdlib.h>

struct destructor {
    struct destructor *older;
    destructor_function function;
    void *data;
};

bool destructor_push(destructor_stack *stack, destructor_function function, void *data)
{
    struct destructor *destructor = malloc(sizeof *destructor);
    if (!destructor)
        return false;
    *destructor = (struct destructor){atomic_load(stack), function, data};
    while (!atomic_compare_exchange_weak(stack, &destructor->older, destructor))
        continue;
    return true;
}

void destructor_run_all(destructor_stack *stack, void *handle)
{
    WEFT_ASSERT(only_blocking_locks_are_held());
    for (struct destructor *destructor = atomic_exchange(stack, NULL), *older; destructor;
         destructor = older) {
        older = destructor->older;
        destructor->function(handle, destructor->data);
        free(destructor);
    }
}
