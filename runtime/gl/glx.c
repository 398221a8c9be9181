/* Shared contexts through GLX, on the application's connection to the X server. */
#include "base/os.h"
#include "runtime/gl/window_system.h"

enum {
    GLX_CONTEXT_MAJOR_VERSION_ARB = 0x2091,
    GLX_CONTEXT_MINOR_VERSION_ARB = 0x2092,
    GLX_SCREEN = 0x800C,
    GLX_DRAWABLE_TYPE = 0x8010,
    GLX_RENDER_TYPE = 0x8011,
    GLX_FBCONFIG_ID = 0x8013,
    GLX_LOSE_CONTEXT_ON_RESET_ARB = 0x8252,
    GLX_CONTEXT_RESET_NOTIFICATION_STRATEGY_ARB = 0x8256,
    GLX_DONT_CARE = -1,
};

typedef int x_handler(void *display, void *details);

static struct {
    x_handler *(*XSetErrorHandler)(x_handler *handler);
    int (*XSync)(void *display, int discard);
    int (*XFree)(void *memory);
    int *(*XAddExtension)(void *display); /* The result starts with the extension's number. */
    x_handler *(*XESetCloseDisplay)(void *display, int extension, x_handler *handler);
    void *(*glXGetProcAddressARB)(const char *name);
    void *(*glXCreateContextAttribsARB)(void *display, void *config, void *shared, int is_direct,
                                        const int *attributes);
    int (*glXQueryContext)(void *display, void *context, int name, int *value);
    void **(*glXChooseFBConfig)(void *display, int screen, const int *attributes, int *count);
    void (*glXDestroyContext)(void *display, void *context);
    int (*glXMakeContextCurrent)(void *display, unsigned long draw, unsigned long read, void *context);
    void *(*glXGetCurrentContext)(void);
} x;

static void (*_Atomic close_listener)(void *display);

/* libGL depends on libX11, so its handle finds the functions of both. */
static bool load(void)
{
    if (x.glXCreateContextAttribsARB)
        return true;
    void *library = os_library_open("libGL.so.1", LIBRARY_BIND_LAZILY);
#define FIND(name) (x.name = (__typeof__(x.name))os_library_symbol(library, #name))
    if (!(library && FIND(XSetErrorHandler) && FIND(XSync) && FIND(XFree) && FIND(XAddExtension) &&
          FIND(XESetCloseDisplay) && FIND(glXGetProcAddressARB) && FIND(glXQueryContext) &&
          FIND(glXChooseFBConfig) && FIND(glXDestroyContext) && FIND(glXMakeContextCurrent) &&
          FIND(glXGetCurrentContext)))
        return false;
#undef FIND
    x.glXCreateContextAttribsARB =
        (__typeof__(x.glXCreateContextAttribsARB))x.glXGetProcAddressARB("glXCreateContextAttribsARB");
    return x.glXCreateContextAttribsARB;
}

static void *find_function(const char *name)
{
    return x.glXGetProcAddressARB(name);
}

static int ignore_error(void *display, void *details)
{
    (void)display;
    (void)details;
    return 0;
}

static int note_closing(void *display, void *details)
{
    (void)details;
    close_listener(display);
    return 0;
}

/* A context that was made from a visual may report no configuration. Any of its screen then serves. Mesa
 * applies the default types of drawable and of rendering even to a search by id. */
static void *create_like(void *display, void *shared)
{
    static const int robust[] = {GLX_CONTEXT_RESET_NOTIFICATION_STRATEGY_ARB,
                                 GLX_LOSE_CONTEXT_ON_RESET_ARB,
                                 GLX_CONTEXT_MAJOR_VERSION_ARB,
                                 3,
                                 GLX_CONTEXT_MINOR_VERSION_ARB,
                                 2,
                                 0};
    const int *plain = robust + 2;
    int screen = 0, id = 0, count = 0;
    if (x.glXQueryContext(display, shared, GLX_SCREEN, &screen) ||
        x.glXQueryContext(display, shared, GLX_FBCONFIG_ID, &id))
        return NULL;
    const int search[] = {id > 0 ? GLX_FBCONFIG_ID : 0,
                          id,
                          GLX_DRAWABLE_TYPE,
                          GLX_DONT_CARE,
                          GLX_RENDER_TYPE,
                          GLX_DONT_CARE,
                          0};
    void **configs = x.glXChooseFBConfig(display, screen, search, &count);
    if (!configs)
        return NULL;
    void *context = x.glXCreateContextAttribsARB(display, configs[0], shared, true, plain);
    if (!context)
        context = x.glXCreateContextAttribsARB(display, configs[0], shared, true, robust);
    x.XFree((void *)configs);
    return context;
}

/* Xlib's default handler of errors ends the process, so it is replaced while the context is made. Xlib closes
 * the newest extension first, and so calls `on_close` while GLX still works. */
static void *create_context(void *display, void *shared, void (*on_close)(void *display))
{
    x.XSync(display, false);
    x_handler *handler = x.XSetErrorHandler(ignore_error);
    void *context = create_like(display, shared);
    x.XSync(display, false);
    x.XSetErrorHandler(handler);

    int *extension = context ? x.XAddExtension(display) : NULL;
    close_listener = on_close;
    if (extension)
        x.XESetCloseDisplay(display, *extension, note_closing);
    return context;
}

static void destroy_context(void *display, void *context)
{
    x.glXDestroyContext(display, context);
}

static bool make_current(void *display, void *context)
{
    return x.glXMakeContextCurrent(display, 0, 0, context);
}

static void *current_context(void)
{
    return x.glXGetCurrentContext();
}

const struct window_system glx_system = {"GLX",           load,         find_function,  create_context,
                                         destroy_context, make_current, current_context};
