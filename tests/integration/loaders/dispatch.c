/* Tests what loaders rely on: cl_khr_icd 2.0, for which the test plays the loader, and layers. */
#include "support/support.h"

#include <CL/cl_icd.h>
#include <dlfcn.h>

static const intptr_t tag = 0x4F50454E434C3331;

/* What the extension says that every object starts with. */
struct header {
    const cl_icd_dispatch *table;
    void *data;
};

struct driver {
    cl_platform_id platform;
    cl_int (*list_platforms)(cl_uint, cl_platform_id *, cl_uint *);
    void *(*find)(cl_platform_id, const char *);
    cl_int (*set_data)(cl_platform_id, void *);
};

static void *symbol_of(const char *library, const char *name)
{
    struct fixture *fixture = fixture_open(0);
    void *handle = dlopen(built_path(fixture, library), RTLD_NOW);

    fixture_close(fixture);
    assert_non_null(handle);
    return dlsym(handle, name);
}

static struct driver load_driver(void)
{
    void *(*find_extension)(const char *) = symbol_of("libweft.so", "clGetExtensionFunctionAddress");
    struct driver driver = {NULL, find_extension("clIcdGetPlatformIDsKHR"),
                            find_extension("clIcdGetFunctionAddressForPlatformKHR"),
                            find_extension("clIcdSetPlatformDispatchDataKHR")};
    cl_uint count = 0;

    assert_true(driver.find && driver.set_data);
    assert_ok(driver.list_platforms(0, NULL, &count));
    assert_ok(driver.list_platforms(count, &driver.platform, NULL));
    return driver;
}

static struct header header_of(const void *object)
{
    assert_non_null(object);
    return *(const struct header *)object;
}

static int count_tags(const void *object)
{
    const cl_icd_dispatch *table = header_of(object).table;

    return ((intptr_t)table->clGetPlatformIDs == tag) + ((intptr_t)table->clUnloadCompiler == tag);
}

#define CALL(name, ...) ((__typeof__(name) *)driver.find(driver.platform, #name))(__VA_ARGS__)

static void create_every_kind_of_object(cl_device_type type)
{
    const char *source = "kernel void k(void) {}";
    struct driver driver = load_driver();
    cl_device_id device = NULL;
    int data = 0;

    assert_status(driver.set_data(NULL, &data), CL_INVALID_PLATFORM);
    assert_null(driver.find(NULL, "clFinish"));
    assert_null(driver.find(driver.platform, "clNoSuchFunction"));
    assert_non_null(driver.find(driver.platform, "clGetKernelSuggestedLocalWorkSize"));
    assert_ok(driver.set_data(driver.platform, &data));

    assert_ok(CALL(clGetDeviceIDs, driver.platform, type, 1, &device, NULL));
    cl_context context = CALL(clCreateContext, NULL, 1, &device, NULL, NULL, NULL);
    cl_command_queue queue = CALL(clCreateCommandQueueWithProperties, context, device, NULL, NULL);
    cl_mem buffer = CALL(clCreateBuffer, context, 0, 64, NULL, NULL);
    cl_sampler sampler = CALL(clCreateSamplerWithProperties, context, NULL, NULL);
    cl_program program = CALL(clCreateProgramWithSource, context, 1, &source, NULL, NULL);
    assert_ok(CALL(clBuildProgram, program, 0, NULL, NULL, NULL, NULL));
    cl_kernel kernel = CALL(clCreateKernel, program, "k", NULL);
    cl_event event = NULL;
    assert_ok(CALL(clEnqueueTask, queue, kernel, 0, NULL, &event));
    assert_ok(CALL(clFinish, queue));

    const void *objects[] = {driver.platform, device,  context, queue, buffer,
                             sampler,         program, kernel,  event};
    for (size_t i = 0; i < COUNT_OF(objects); i++) {
        assert_int_equal(count_tags(objects[i]), 2);
        assert_ptr_equal(header_of(objects[i]).data, &data);
    }
    assert_ok(CALL(clReleaseEvent, event));
    assert_ok(CALL(clReleaseKernel, kernel));
    assert_ok(CALL(clReleaseProgram, program));
    assert_ok(CALL(clReleaseSampler, sampler));
    assert_ok(CALL(clReleaseMemObject, buffer));
    assert_ok(CALL(clReleaseCommandQueue, queue));
    assert_ok(CALL(clReleaseContext, context));
}

static void every_object_carries_the_loaders_data(void **state)
{
    assert_succeeded(run_child(*state, create_every_kind_of_object, NULL));
}

/* The first loader's data is no table, so the system's loader would crash if it called through that. */
static void add_the_systems_loader(cl_device_type type)
{
    struct driver driver = load_driver();
    cl_device_id device = NULL;

    assert_ok(driver.set_data(driver.platform, NULL));
    assert_ok(CALL(clGetDeviceIDs, driver.platform, type, 1, &device, NULL));
    struct fixture *fixture = fixture_open(type);
    assert_ptr_equal(fixture->device, device);
    assert_int_equal(count_tags(device), 0);
    fixture_close(fixture);
}

static void two_loaders_share_the_drivers_table(void **state)
{
    assert_succeeded(run_child(*state, add_the_systems_loader, NULL));
}

static void use_a_loader_that_moves_its_data(cl_device_type type)
{
    bool (*give_data)(cl_int (*)(cl_platform_id, void *), cl_platform_id) =
        symbol_of("tests/libloaders_moving_loader.so", "give_dispatch_data");
    struct driver driver = load_driver();

    (void)type;
    assert_true(give_data(driver.set_data, driver.platform));
    assert_int_equal(count_tags(driver.platform), 0);
}

static void a_loader_that_moves_its_data_gets_the_drivers_table(void **state)
{
    assert_succeeded(run_child(*state, use_a_loader_that_moves_its_data, NULL));
}

static void compute_squares(cl_device_type type)
{
    struct fixture *fixture = fixture_open(type);
    const char *source = "kernel void square(global int *out) { int i = get_global_id(0); out[i] = i * i; }";
    const cl_int expected[] = {0, 1, 4, 9};
    cl_mem out = make_buffer(fixture, sizeof expected, NULL);

    RUN_KERNEL(fixture, build_kernel(fixture, source, NULL), RANGE(4, 0), ARG(out));
    assert_buffer(fixture, out, expected, 4);
    fixture_close(fixture);
}

static void a_layer_sees_each_call_once(void **state)
{
    const char *layer = built_path(*state, "tests/libloaders_layer.so");
    struct child child =
        run_child(*state, compute_squares, STRINGS(format_text(*state, "OPENCL_LAYERS=%s", layer)));

    assert_succeeded(child);
    assert_string_equal(child.output, "the layer sees square\n");
}

static void unloading_the_compiler_does_not_call_a_tag(void **state)
{
    (void)state;
    assert_ok(clUnloadCompiler());
}

int main(int argc, char **argv)
{
    return RUN_TESTS(argc, argv, ON_CPU(every_object_carries_the_loaders_data),
                     ON_CPU(two_loaders_share_the_drivers_table),
                     ON_CPU(a_loader_that_moves_its_data_gets_the_drivers_table),
                     ON_CPU(a_layer_sees_each_call_once), ON_CPU(unloading_the_compiler_does_not_call_a_tag));
}
