/* Times frames that share 4K textures with OpenGL, on the first platform that has the device, and checks the
 * texels. GLX needs a display.
 *
 *     bench_sharing egl|glx [cpu|gpu]
 */
#define GL_GLEXT_PROTOTYPES
#define GLFW_INCLUDE_GLEXT
#define GLFW_EXPOSE_NATIVE_GLX
#define GLFW_EXPOSE_NATIVE_X11

#include "examples/common.h"

#include <CL/cl_gl.h>
#include <EGL/egl.h>
#include <EGL/eglext.h>
#include <GLFW/glfw3.h>
#include <GLFW/glfw3native.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { WIDTH = 3840, HEIGHT = 2160, TEXELS = WIDTH * HEIGHT, WARM_FRAMES = 10, FRAMES = 101 };

struct frame {
    const char *name;
    cl_uint texture_count;
    bool runs_kernel, finishes_opengl, draws;
    bool follows_kernel; /* The queue is busy when the acquisition is enqueued. */
};

static const struct frame frames[] = {
    {"Acquire, release and clFinish", .texture_count = 1},
    {"The same, then glFinish", 1, .finishes_opengl = true},
    {"With a kernel and a blit", 1, .runs_kernel = true, .finishes_opengl = true, .draws = true},
    {"The same with two textures", 2, .runs_kernel = true, .finishes_opengl = true, .draws = true},
    {"One texture, acquired behind a kernel", 1, .runs_kernel = true, .finishes_opengl = true, .draws = true,
     .follows_kernel = true},
};

struct scene {
    cl_command_queue queue;
    cl_kernel paint, step;
    cl_mem textures[2];
    cl_int paint_count;
};

static const char *source =
    "kernel void paint(write_only image2d_t image, int count) {\n"
    "    int2 at = (int2)(get_global_id(0), get_global_id(1));\n"
    "    write_imagef(image, at, convert_float4((int4)(at, count, -1) & 255) / 255);\n"
    "}\n"
    "kernel void step_once(global int *steps) { steps[get_global_id(0)]++; }\n";

static cl_context share_through_egl(cl_device_id device)
{
    EGLDisplay display = eglGetPlatformDisplay(EGL_PLATFORM_SURFACELESS_MESA, NULL, NULL);
    if (!eglInitialize(display, NULL, NULL) || !eglBindAPI(EGL_OPENGL_API))
        return NULL;
    EGLContext context = eglCreateContext(display, NULL, NULL, NULL);
    eglMakeCurrent(display, NULL, NULL, context);
    cl_context_properties properties[] = {CL_GL_CONTEXT_KHR, (cl_context_properties)context,
                                          CL_EGL_DISPLAY_KHR, (cl_context_properties)display, 0};
    return clCreateContext(properties, 1, &device, NULL, NULL, NULL);
}

static cl_context share_through_glx(cl_device_id device)
{
    GLFWwindow *window = glfwInit() ? glfwCreateWindow(64, 64, "", NULL, NULL) : NULL;
    if (!window)
        return NULL;
    glfwMakeContextCurrent(window);
    cl_context_properties properties[] = {CL_GL_CONTEXT_KHR, (cl_context_properties)glfwGetGLXContext(window),
                                          CL_GLX_DISPLAY_KHR, (cl_context_properties)glfwGetX11Display(), 0};
    return clCreateContext(properties, 1, &device, NULL, NULL, NULL);
}

/* Creates a texture, and binds a framebuffer of it to the target. */
static GLuint make_texture(GLenum framebuffer_target)
{
    GLuint texture, framebuffer;
    glGenTextures(1, &texture);
    glBindTexture(GL_TEXTURE_2D, texture);
    glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_MIN_FILTER, GL_NEAREST);
    glTexImage2D(GL_TEXTURE_2D, 0, GL_RGBA8, WIDTH, HEIGHT, 0, GL_RGBA, GL_UNSIGNED_BYTE, NULL);
    glGenFramebuffers(1, &framebuffer);
    glBindFramebuffer(framebuffer_target, framebuffer);
    glFramebufferTexture2D(framebuffer_target, GL_COLOR_ATTACHMENT0, GL_TEXTURE_2D, texture, 0);
    return texture;
}

/* A blit reads the first shared texture, and writes a third that stays bound. */
static struct scene make_scene(cl_context context, cl_device_id device)
{
    cl_int status;
    cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, &status);
    CHECK(status);
    CHECK(clBuildProgram(program, 0, NULL, NULL, NULL, NULL));
    struct scene scene = {make_queue(context, device), make_kernel(program, "paint"),
                          .step = make_kernel(program, "step_once")};
    cl_mem steps = make_buffer(context, TEXELS * sizeof(cl_int), NULL);
    CHECK(clSetKernelArg(scene.step, 0, sizeof(cl_mem), &steps));
    for (int i = 1; i >= 0; i--) {
        GLuint texture = make_texture(GL_READ_FRAMEBUFFER);
        glFinish();
        scene.textures[i] =
            clCreateFromGLTexture(context, CL_MEM_READ_WRITE, GL_TEXTURE_2D, 0, texture, &status);
        CHECK(status);
    }
    make_texture(GL_DRAW_FRAMEBUFFER);
    return scene;
}

static void run_frame(struct scene *scene, const struct frame *frame)
{
    cl_command_queue queue = scene->queue;
    if (frame->follows_kernel)
        CHECK(clEnqueueNDRangeKernel(queue, scene->step, 1, NULL, &(size_t){TEXELS}, NULL, 0, NULL, NULL));
    CHECK(clEnqueueAcquireGLObjects(queue, frame->texture_count, scene->textures, 0, NULL, NULL));
    scene->paint_count += frame->runs_kernel;
    for (cl_uint i = 0; i < frame->texture_count && frame->runs_kernel; i++) {
        CHECK(clSetKernelArg(scene->paint, 0, sizeof(cl_mem), &scene->textures[i]));
        CHECK(clSetKernelArg(scene->paint, 1, sizeof(cl_int), &scene->paint_count));
        CHECK(clEnqueueNDRangeKernel(queue, scene->paint, 2, NULL, (size_t[]){WIDTH, HEIGHT}, NULL, 0, NULL,
                                     NULL));
    }
    CHECK(clEnqueueReleaseGLObjects(queue, frame->texture_count, scene->textures, 0, NULL, NULL));
    CHECK(clFinish(queue));
    if (frame->draws)
        glBlitFramebuffer(0, 0, WIDTH, HEIGHT, 0, 0, WIDTH, HEIGHT, GL_COLOR_BUFFER_BIT, GL_NEAREST);
    if (frame->finishes_opengl)
        glFinish();
}

static bool blit_has_last_painting(const struct scene *scene)
{
    static cl_uchar4 texels[TEXELS];
    glGetTexImage(GL_TEXTURE_2D, 0, GL_RGBA, GL_UNSIGNED_BYTE, texels);
    for (int i = 0; i < TEXELS; i++) {
        cl_uchar4 expected = {{i % WIDTH, i / WIDTH, scene->paint_count, 255}};
        if (memcmp(texels[i].s, expected.s, sizeof expected.s) != 0)
            return false;
    }
    return true;
}

static int compare_times(const void *first, const void *second)
{
    double a = *(const double *)first, b = *(const double *)second;
    return (a > b) - (a < b);
}

static double median_seconds(struct scene *scene, const struct frame *frame)
{
    double times[WARM_FRAMES + FRAMES];
    for (int i = 0; i < WARM_FRAMES + FRAMES; i++) {
        glFinish();
        double start = seconds_now();
        run_frame(scene, frame);
        times[i] = seconds_now() - start;
    }
    qsort(times + WARM_FRAMES, FRAMES, sizeof *times, compare_times);
    return times[WARM_FRAMES + FRAMES / 2];
}

int main(int argc, char **argv)
{
    if (argc < 2 || (strcmp(argv[1], "egl") != 0 && strcmp(argv[1], "glx") != 0)) {
        fprintf(stderr, "usage: bench_sharing egl|glx [cpu|gpu]\n");
        return 2;
    }
    cl_device_id devices[MAX_DEVICES];
    find_devices(device_type_named(argc > 2 ? argv[2] : NULL), devices);
    cl_context context = (strcmp(argv[1], "egl") == 0 ? share_through_egl : share_through_glx)(devices[0]);
    if (!context) {
        fprintf(stderr, "%s cannot share through %s\n", device_name(devices[0]), argv[1]);
        return 1;
    }
    printf("%s, sharing with %s\n", device_name(devices[0]), glGetString(GL_RENDERER));

    /* Weft does not copy back an object that has never been written, so every row starts after a painting. */
    struct scene scene = make_scene(context, devices[0]);
    run_frame(&scene, &(struct frame){.texture_count = 2, .runs_kernel = true});
    for (size_t i = 0; i < sizeof frames / sizeof *frames; i++) {
        printf("%-40s %7.3f ms\n", frames[i].name, median_seconds(&scene, &frames[i]) * 1e3);
        if (frames[i].draws && !blit_has_last_painting(&scene)) {
            fprintf(stderr, "the texels are wrong\n");
            return 1;
        }
    }
    return 0;
}
