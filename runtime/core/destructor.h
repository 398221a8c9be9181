/* The callbacks that an application has registered for the destruction of an object. */
#pragma once

#include "runtime/core/object.h"

typedef void(CL_CALLBACK *destructor_function)(void *handle, void *data);

/* A lock-free stack of callbacks. An empty one is NULL. */
typedef _Atomic(struct destructor *) destructor_stack;

/* Returns false when the host is out of memory. */
bool destructor_push(destructor_stack *stack, destructor_function function, void *data);

/* Calls and frees the callbacks, the newest first. */
void destructor_run_all(destructor_stack *stack, void *handle);
