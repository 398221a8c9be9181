/* Shows the fluid of fluid.c in a window while it runs. A kernel paints it, and OpenGL draws it from a
 * texture that the two share. With a number of frames, the program then ends, and saves the last one if a
 * file is named.
 *
 *     fluid_window [cpu|gpu] [FRAMES] [PICTURE.ppm]
 */
#define GLFW_EXPOSE_NATIVE_GLX
#define GLFW_EXPOSE_NATIVE_X11

#include "common.h"

#include <CL/cl_gl.h>
#include <GLFW/glfw3.h>
#include <GLFW/glfw3native.h>
#include <stdio.h>
#include <stdlib.h>

enum { SIZE = 256, STEPS_PER_FRAME = 80 };

static void enqueue(cl_command_queue queue, cl_kernel kernel, cl_mem first, cl_mem second)
{
    CHECK(clSetKernelArg(kernel, 0, sizeof(cl_mem), &first));
    if (second)
        CHECK(clSetKernelArg(kernel, 1, sizeof(cl_mem), &second));
    CHECK(clEnqueueNDRangeKernel(queue, kernel, 2, NULL, (size_t[]){SIZE, SIZE}, NULL, 0, NULL, NULL));
}

/* The properties name the OpenGL context whose objects are to be shared. */
static cl_context make_sharing_context(cl_device_id device, GLFWwindow *window)
{
    cl_context_properties properties[] = {CL_GL_CONTEXT_KHR, (cl_context_properties)glfwGetGLXContext(window),
                                          CL_GLX_DISPLAY_KHR, (cl_context_properties)glfwGetX11Display(), 0};
    cl_int status;
    cl_context context = clCreateContext(properties, 1, &device, NULL, NULL, &status);
    CHECK(status);
    return context;
}

/* Creates a texture, leaves it bound, and returns the image that stands for it. */
static cl_mem make_shared_texture(cl_context context)
{
    GLuint texture;
    glGenTextures(1, &texture);
    glBindTexture(GL_TEXTURE_2D, texture);
    glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_MIN_FILTER, GL_LINEAR);
    glTexImage2D(GL_TEXTURE_2D, 0, GL_RGBA8, SIZE, SIZE, 0, GL_RGBA, GL_UNSIGNED_BYTE, NULL);

    cl_int status;
    cl_mem image = clCreateFromGLTexture(context, CL_MEM_WRITE_ONLY, GL_TEXTURE_2D, 0, texture, &status);
    CHECK(status);
    return image;
}

static void draw_texture(GLFWwindow *window)
{
    static const GLfloat corners[] = {-1, -1, 1, -1, -1, 1, 1, 1}, places[] = {0, 0, 1, 0, 0, 1, 1, 1};
    int width, height;
    glfwGetFramebufferSize(window, &width, &height);
    glViewport(0, 0, width, height);
    glEnable(GL_TEXTURE_2D);
    glEnableClientState(GL_VERTEX_ARRAY);
    glEnableClientState(GL_TEXTURE_COORD_ARRAY);
    glVertexPointer(2, GL_FLOAT, 0, corners);
    glTexCoordPointer(2, GL_FLOAT, 0, places);
    glDrawArrays(GL_TRIANGLE_STRIP, 0, 4);
}

static void save_window(const char *path)
{
    static cl_uchar4 pixels[SIZE * SIZE];
    glReadPixels(0, 0, SIZE, SIZE, GL_RGBA, GL_UNSIGNED_BYTE, pixels);
    write_picture(path, pixels, SIZE, SIZE);
}

int main(int argc, char **argv)
{
    cl_device_id devices[MAX_DEVICES];
    find_devices(device_type_named(argc > 1 ? argv[1] : NULL), devices);
    long last_frame = argc > 2 ? strtol(argv[2], NULL, 10) : 0;
    GLFWwindow *window = glfwInit() ? glfwCreateWindow(SIZE, SIZE, "Fluid", NULL, NULL) : NULL;
    if (!window) {
        fprintf(stderr, "cannot open a window on an X server\n");
        return 1;
    }
    glfwMakeContextCurrent(window);
    cl_context context = make_sharing_context(devices[0], window);
    cl_command_queue queue = make_queue(context, devices[0]);

    char options[32];
    snprintf(options, sizeof options, "-D SIZE=%d", SIZE);
    cl_program program = build_file(context, "fluid.cl", options);
    cl_kernel start = make_kernel(program, "start"), advance = make_kernel(program, "advance"),
              paint = make_kernel(program, "paint_image");
    size_t state_size = sizeof(float) * 9 * SIZE * SIZE;
    cl_mem states[] = {make_buffer(context, state_size, NULL), make_buffer(context, state_size, NULL)};
    cl_mem texture = make_shared_texture(context);

    enqueue(queue, start, states[0], NULL);
    for (long frame = 1; !glfwWindowShouldClose(window); frame++) {
        for (int step = 0; step < STEPS_PER_FRAME; step++)
            enqueue(queue, advance, states[step % 2], states[1 - step % 2]);

        /* With cl_khr_gl_event, these two calls also keep OpenGL's commands and OpenCL's in order. */
        CHECK(clEnqueueAcquireGLObjects(queue, 1, &texture, 0, NULL, NULL));
        enqueue(queue, paint, states[0], texture);
        CHECK(clEnqueueReleaseGLObjects(queue, 1, &texture, 0, NULL, NULL));

        draw_texture(window);
        if (frame == last_frame && argc > 3)
            save_window(argv[3]);
        glfwSwapBuffers(window);
        glfwPollEvents();
        if (frame == last_frame)
            break;
    }

    clReleaseMemObject(texture);
    clReleaseMemObject(states[0]);
    clReleaseMemObject(states[1]);
    clReleaseKernel(start);
    clReleaseKernel(advance);
    clReleaseKernel(paint);
    clReleaseProgram(program);
    clReleaseCommandQueue(queue);
    clReleaseContext(context);
    glfwTerminate();
    return 0;
}
