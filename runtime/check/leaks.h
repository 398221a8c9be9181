/* Under WEFT_CHECK, reports at exit the objects that the application never released. */
#pragma once

#include "runtime/core/object.h"

/* object.c calls these when an object is created, and just before it is destroyed. */
void leaks_watch(struct object *object);
void leaks_forget(struct object *object);
