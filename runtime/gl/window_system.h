/* Makes OpenGL contexts that share their objects with the application's, through EGL or GLX. */
#pragma once

#include "base/common.h"

/* Only the OpenGL thread calls these, except for `current_context`. Contexts need no surface, and have
 * the core profile of OpenGL 3.2 or later. */
struct window_system {
    const char *name;

    /* Loads the library, and returns false if it is not installed. */
    bool (*load)(void);
    void *(*find_function)(const char *name);

    /* Contexts that share must agree on whether a reset loses them, which only their own thread can ask, so
     * this tries both. Returns NULL on failure. `on_close` is called, on the application's thread, just
     * before a display becomes invalid. */
    void *(*create_context)(void *display, void *shared, void (*on_close)(void *display));
    void (*destroy_context)(void *display, void *context);

    /* `context` may be NULL, for none. */
    bool (*make_current)(void *display, void *context);
    void *(*current_context)(void);
};

extern const struct window_system egl_system, glx_system;
