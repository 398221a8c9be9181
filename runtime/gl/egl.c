/* Shared contexts through EGL. */
#include "base/os.h"
#include "runtime/gl/window_system.h"

enum {
    EGL_CONFIG_ID = 0x3028,
    EGL_NONE = 0x3038,
    EGL_CONTEXT_MAJOR_VERSION = 0x3098,
    EGL_OPENGL_API = 0x30A2,
    EGL_CONTEXT_MINOR_VERSION = 0x30FB,
    EGL_CONTEXT_OPENGL_RESET_NOTIFICATION_STRATEGY = 0x31BD,
    EGL_LOSE_CONTEXT_ON_RESET = 0x31BF,
};

static struct {
    void *(*GetProcAddress)(const char *name);
    unsigned (*BindAPI)(unsigned api);
    unsigned (*QueryContext)(void *display, void *context, int name, int *value);
    unsigned (*ChooseConfig)(void *display, const int *attributes, void **configs, int capacity, int *count);
    void *(*CreateContext)(void *display, void *config, void *shared, const int *attributes);
    unsigned (*DestroyContext)(void *display, void *context);
    unsigned (*MakeCurrent)(void *display, void *draw, void *read, void *context);
    void *(*GetCurrentContext)(void);
} egl;

static bool load(void)
{
    if (egl.GetCurrentContext)
        return true;
    void *library = os_library_open("libEGL.so.1", LIBRARY_BIND_LAZILY);
#define FIND(name) (egl.name = (__typeof__(egl.name))os_library_symbol(library, "egl" #name))
    return library && FIND(GetProcAddress) && FIND(BindAPI) && FIND(QueryContext) && FIND(ChooseConfig) &&
           FIND(CreateContext) && FIND(DestroyContext) && FIND(MakeCurrent) && FIND(GetCurrentContext);
#undef FIND
}

static void *find_function(const char *name)
{
    return egl.GetProcAddress(name);
}

/* A display's handle stays valid after eglTerminate, so `on_close` is never needed. A context whose
 * configuration has the id 0 was made without one. */
static void *create_context(void *display, void *shared, void (*on_close)(void *display))
{
    (void)on_close;
    static const int robust[] = {EGL_CONTEXT_OPENGL_RESET_NOTIFICATION_STRATEGY,
                                 EGL_LOSE_CONTEXT_ON_RESET,
                                 EGL_CONTEXT_MAJOR_VERSION,
                                 3,
                                 EGL_CONTEXT_MINOR_VERSION,
                                 2,
                                 EGL_NONE};
    const int *plain = robust + 2;
    int id = 0, count = 0;
    void *config = NULL;
    if (!egl.BindAPI(EGL_OPENGL_API) || !egl.QueryContext(display, shared, EGL_CONFIG_ID, &id))
        return NULL;
    if (id)
        egl.ChooseConfig(display, (const int[]){EGL_CONFIG_ID, id, EGL_NONE}, &config, 1, &count);
    void *context = egl.CreateContext(display, config, shared, plain);
    return context ? context : egl.CreateContext(display, config, shared, robust);
}

static void destroy_context(void *display, void *context)
{
    egl.DestroyContext(display, context);
}

static bool make_current(void *display, void *context)
{
    return egl.MakeCurrent(display, NULL, NULL, context);
}

static void *current_context(void)
{
    return egl.GetCurrentContext();
}

const struct window_system egl_system = {"EGL",           load,         find_function,  create_context,
                                         destroy_context, make_current, current_context};
