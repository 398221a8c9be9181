/* Sends a picture through three filters and writes filtered.ppm. The picture crosses to the device once and
 * back once: between the filters it stays there.
 *
 *     image_filters [cpu|gpu]
 */
#include "common.h"

enum { WIDTH = 640, HEIGHT = 480, SPACING = 160, RADIUS = 60 };

static cl_uchar4 pixels[HEIGHT][WIDTH];

/* Draws the input picture: coloured discs on grey. */
static void draw(void)
{
    for (int y = 0; y < HEIGHT; y++) {
        for (int x = 0; x < WIDTH; x++) {
            int dx = x % SPACING - SPACING / 2, dy = y % SPACING - SPACING / 2;
            cl_uchar4 disc = {{x / SPACING * 80, y / SPACING * 120, 40, 255}}, grey = {{220, 220, 220, 255}};
            pixels[y][x] = dx * dx + dy * dy < RADIUS * RADIUS ? disc : grey;
        }
    }
}

static cl_mem make_image(cl_context context)
{
    const cl_image_format format = {CL_RGBA, CL_UNORM_INT8};
    const cl_image_desc shape = {CL_MEM_OBJECT_IMAGE2D, .image_width = WIDTH, .image_height = HEIGHT};
    cl_int status;
    cl_mem image = clCreateImage(context, CL_MEM_READ_WRITE, &format, &shape, NULL, &status);

    CHECK(status);
    return image;
}

int main(int argc, char **argv)
{
    cl_device_id devices[MAX_DEVICES];
    find_devices(device_type_named(argc > 1 ? argv[1] : NULL), devices);
    cl_context context = make_context(devices, 1);
    cl_command_queue queue = make_queue(context, devices[0]);
    cl_program program = build_file(context, "image_filters.cl", "");
    cl_mem images[] = {make_image(context), make_image(context)};
    const size_t origin[3] = {0}, size[] = {WIDTH, HEIGHT, 1};

    /* Nothing waits until the final read: an in-order queue runs its commands one after another. */
    draw();
    CHECK(clEnqueueWriteImage(queue, images[0], CL_FALSE, origin, size, 0, 0, pixels, 0, NULL, NULL));

    const char *const filters[] = {"blur", "outline", "vignette"};
    for (int i = 0; i < 3; i++) {
        cl_kernel kernel = make_kernel(program, filters[i]);
        CHECK(clSetKernelArg(kernel, 0, sizeof(cl_mem), &images[i % 2]));
        CHECK(clSetKernelArg(kernel, 1, sizeof(cl_mem), &images[1 - i % 2]));
        CHECK(clEnqueueNDRangeKernel(queue, kernel, 2, NULL, size, NULL, 0, NULL, NULL));
        clReleaseKernel(kernel); /* The enqueued launch keeps the kernel alive. */
    }

    CHECK(clEnqueueReadImage(queue, images[1], CL_TRUE, origin, size, 0, 0, pixels, 0, NULL, NULL));
    write_picture("filtered.ppm", pixels[0], WIDTH, HEIGHT);

    clReleaseMemObject(images[0]);
    clReleaseMemObject(images[1]);
    clReleaseProgram(program);
    clReleaseCommandQueue(queue);
    clReleaseContext(context);
    return 0;
}
