/* Reaches OpenGL's objects through CUDA's graphics interop. An object stays mapped from its acquisition to
 * its release, because mapping costs more than copying. */
#include "devices/cuda/sharing/opengl.h"

#include "devices/cuda/sharing/arrays.h"

#include <stdlib.h>

/* The queues' streams do not wait for the context's default stream, so that one is free for these copies. */
#define DEFAULT_STREAM NULL

struct gl_registration {
    cu_graphics handle;
    bool is_buffer, is_mapped;
    bool is_listed; /* The driver refuses a list that has an object twice. */
};

static bool runs_current_context(const struct gpu *gpu)
{
    unsigned count = 0;
    int device = 0;
    return !cu.gl_devices(&count, &device, 1, CU_ALL_GL_DEVICES) && count == 1 && device == gpu->handle;
}

static struct gl_registration *register_object(struct device *device, uint32_t name, uint32_t target)
{
    if (gpu_enter(gpu_of(device)))
        return NULL;
    struct gl_registration *object = runs_current_context(gpu_of(device)) ? calloc(1, sizeof *object) : NULL;
    if (object) {
        object->is_buffer = !target;
        if (target ? cu.gl_register_image(&object->handle, name, target, CU_REGISTER_AS_SURFACE)
                   : cu.gl_register_buffer(&object->handle, name, 0)) {
            free(object);
            object = NULL;
        }
    }
    gpu_leave();
    return object;
}

/* Each call of the driver makes the GPU switch between OpenGL and CUDA, so all objects go into one. */
static cu_result set_mapped(struct gl_registration *const *objects, uint32_t count, bool is_mapped)
{
    cu_graphics *handles = (cu_graphics *)calloc(count, sizeof(cu_graphics));
    if (!handles)
        return CU_NO_HOST_MEMORY;
    unsigned listed = 0;
    for (uint32_t i = 0; i < count; i++) {
        if (objects[i]->is_mapped != is_mapped && !objects[i]->is_listed)
            handles[listed++] = objects[i]->handle;
        objects[i]->is_listed = true;
    }
    cu_result result =
        listed ? (is_mapped ? cu.graphics_map : cu.graphics_unmap)(listed, handles, DEFAULT_STREAM)
               : CU_SUCCESS;
    for (uint32_t i = 0; i < count; i++) {
        objects[i]->is_listed = false;
        if (!result)
            objects[i]->is_mapped = is_mapped;
    }
    free((void *)handles);
    return result;
}

static void unregister_object(struct device *device, struct gl_registration *object)
{
    if (!gpu_enter(gpu_of(device))) {
        set_mapped(&object, 1, false);
        cu.graphics_unregister(object->handle);
        gpu_leave();
    }
    free(object);
}

/* An object that is still mapped is unmapped first, so that OpenGL's later changes arrive. */
static enum device_status map(struct device *device, struct gl_registration *const *objects, uint32_t count,
                              bool is_mapped)
{
    cu_result result = gpu_enter(gpu_of(device));
    if (!result) {
        result = set_mapped(objects, count, false);
        if (!result && is_mapped)
            result = set_mapped(objects, count, true);
        gpu_leave();
    }
    return gpu_status(result);
}

static cu_result copy_buffer(struct gl_registration *object, struct gl_rows rows, bool is_to_opengl)
{
    uint64_t address = 0;
    size_t size = 0;
    CU_TRY(cu.graphics_buffer(&address, &size, object->handle));
    if (size < rows.size)
        return CU_INVALID_VALUE;
    CU_TRY(cu.copy(is_to_opengl ? address : rows.address, is_to_opengl ? rows.address : address, rows.size,
                   DEFAULT_STREAM));
    return cu.stream_finish(DEFAULT_STREAM);
}

static cu_result map_and_copy(struct gpu *gpu, struct gl_registration *object, struct gl_rows rows,
                              bool is_to_opengl)
{
    CU_TRY(set_mapped(&object, 1, true));
    if (object->is_buffer)
        return copy_buffer(object, rows, is_to_opengl);
    void *array = NULL;
    CU_TRY(cu.graphics_array(&array, object->handle, 0, 0));
    return array_copy(gpu, DEFAULT_STREAM, array, rows, is_to_opengl);
}

static enum device_status copy(struct device *device, struct gl_registration *object, struct gl_rows rows,
                               bool is_to_opengl)
{
    cu_result result = gpu_enter(gpu_of(device));
    if (!result) {
        result = map_and_copy(gpu_of(device), object, rows, is_to_opengl);
        gpu_leave();
    }
    return gpu_status(result);
}

const struct gl_device_functions cuda_gl_functions = {register_object, unregister_object, map, copy};
