/* Tests sharing through GLX, with windows on an X server of the test's own. */
#define GLFW_EXPOSE_NATIVE_GLX
#define GLFW_EXPOSE_NATIVE_X11

#include "support/support.h"

#include <CL/cl_gl.h>
#include <GLFW/glfw3.h>
#include <GLFW/glfw3native.h>
#include <unistd.h>

static const char *const IN_SERVER = "TEST_IN_X_SERVER";
static const char *program;

/* The picture is what the window showed last. Its two vortices are mirror images, in red and in blue. */
static void example_draws_the_fluid(void **state)
{
    enum { SIZE = 256, HEADER = sizeof "P6\n256 256\n255\n" - 1 };
    struct fixture *fixture = *state;
    const char *path = scratch_path(fixture, "window.ppm"),
               *device = fixture->type == CL_DEVICE_TYPE_GPU ? "gpu" : "cpu";
    assert_succeeded(run_command(fixture,
                                 STRINGS("xvfb-run", "--auto-servernum",
                                         built_path(fixture, "examples/fluid_window"), device, "40", path),
                                 NULL));

    const unsigned char (*pixels)[SIZE][3] = (const void *)(read_file(fixture, path, NULL) + HEADER);
    int red_count = 0;
    for (int y = 0; y < SIZE; y++)
        for (int x = 0; x < SIZE; x++) {
            assert_true(abs(pixels[y][x][0] - pixels[SIZE - 1 - y][(x + SIZE / 2) % SIZE][2]) <= 8);
            red_count += pixels[y][x][0] > pixels[y][x][2] + 100;
        }
    assert_in_range(red_count, 500, SIZE * SIZE / 4);
}

static void display_may_close_before_the_objects_are_released(void **state)
{
    struct fixture *fixture = *state;
    if (!getenv(IN_SERVER)) {
        assert_succeeded(run_command(fixture,
                                     STRINGS("xvfb-run", "--auto-servernum", program, "display_may_close*"),
                                     STRINGS(format_text(fixture, "%s=1", IN_SERVER))));
        return;
    }
    assert_true(glfwInit());
    GLFWwindow *window = glfwCreateWindow(16, 16, "", NULL, NULL);
    glfwMakeContextCurrent(window);
    glBindTexture(GL_TEXTURE_2D, 1);
    glTexImage2D(GL_TEXTURE_2D, 0, GL_RGBA, 4, 4, 0, GL_RGBA, GL_UNSIGNED_BYTE, NULL);
    cl_context_properties properties[] = {CL_GL_CONTEXT_KHR, (cl_context_properties)glfwGetGLXContext(window),
                                          CL_GLX_DISPLAY_KHR, (cl_context_properties)glfwGetX11Display(), 0};
    cl_int status;
    cl_context context = clCreateContext(properties, 1, &fixture->device, NULL, NULL, &status);
    assert_ok(status);
    cl_mem image = clCreateFromGLTexture(context, 0, GL_TEXTURE_2D, 0, 1, &status);
    assert_ok(status);

    glfwTerminate();
    assert_null(clCreateFromGLTexture(context, 0, GL_TEXTURE_2D, 0, 1, &status));
    assert_status(status, CL_INVALID_OPERATION);
    assert_ok(clReleaseMemObject(image));
    assert_ok(clReleaseContext(context));
}

int main(int argc, char **argv)
{
    program = argv[0];
    return RUN_TESTS(argc, argv, ON_CPU(example_draws_the_fluid),
                     ON_GPU_WITH(example_draws_the_fluid, NEEDS_HARDWARE),
                     ON_CPU(display_may_close_before_the_objects_are_released));
}
