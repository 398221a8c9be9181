/* Reaches OpenGL's objects through CUDA's graphics interop. An object stays mapped from its acquisition to
 * its release, because mapping costs more than copying. */
#include "devices/cuda/sharing/opengl.h"

#include "devices/cuda/gpu.h"

#include <stdlib.h>

/* The queues' streams do not wait for the context's default stream, so that one is free for these copies. */
#define DEFAULT_STREAM NULL

struct gl_registration {
    cu_graphics handle;
    bool is_buffer, is_mapped;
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
        if (target ? cu.gl_register_image(&object->handle, name, target, 0)
                   : cu.gl_register_buffer(&object->handle, name, 0)) {
            free(object);
            object = NULL;
        }
    }
    gpu_leave();
    return object;
}

static cu_result set_mapped(struct gl_registration *object, bool is_mapped)
{
    if (object->is_mapped != is_mapped)
        CU_TRY((is_mapped ? cu.graphics_map : cu.graphics_unmap)(1, &object->handle, DEFAULT_STREAM));
    object->is_mapped = is_mapped;
    return CU_SUCCESS;
}

static void unregister_object(struct device *device, struct gl_registration *object)
{
    if (!gpu_enter(gpu_of(device))) {
        set_mapped(object, false);
        cu.graphics_unregister(object->handle);
        gpu_leave();
    }
    free(object);
}

static cu_result copy(struct gl_registration *object, struct gl_rows rows, bool is_to_opengl)
{
    CU_TRY(set_mapped(object, true));
    if (object->is_buffer) {
        uint64_t address = 0;
        size_t size = 0;
        CU_TRY(cu.graphics_buffer(&address, &size, object->handle));
        if (size < rows.size)
            return CU_INVALID_VALUE;
        return cu.copy(is_to_opengl ? address : rows.address, is_to_opengl ? rows.address : address,
                       rows.size, DEFAULT_STREAM);
    }
    struct cu_region own = {
        .memory_type = CU_MEMORY_UNIFIED, .address = rows.address, .pitch = rows.size, .height = rows.count};
    struct cu_region texels = {.memory_type = CU_MEMORY_ARRAY};
    CU_TRY(cu.graphics_array(&texels.array, object->handle, 0, 0));
    struct cu_region_copy region = {
        is_to_opengl ? own : texels, is_to_opengl ? texels : own, {rows.size, rows.count, 1}};
    return cu.copy_region(&region, DEFAULT_STREAM);
}

/* An object that was never released is unmapped first, so that OpenGL's later changes arrive. */
static cu_result copy_from_opengl(struct gl_registration *object, struct gl_rows rows)
{
    CU_TRY(set_mapped(object, false));
    CU_TRY(copy(object, rows, false));
    return cu.stream_finish(DEFAULT_STREAM);
}

static cu_result copy_to_opengl(struct gl_registration *object, struct gl_rows rows)
{
    cu_result result = rows.count ? copy(object, rows, true) : CU_SUCCESS;
    CU_TRY(set_mapped(object, false));
    return result ? result : cu.stream_finish(DEFAULT_STREAM);
}

static enum device_status transfer(struct device *device, struct gl_registration *object, struct gl_rows rows,
                                   cu_result (*function)(struct gl_registration *, struct gl_rows))
{
    cu_result result = gpu_enter(gpu_of(device));
    if (!result) {
        result = function(object, rows);
        gpu_leave();
    }
    return gpu_status(result);
}

static enum device_status acquire(struct device *device, struct gl_registration *object, struct gl_rows to)
{
    return transfer(device, object, to, copy_from_opengl);
}

static enum device_status release(struct device *device, struct gl_registration *object, struct gl_rows from)
{
    return transfer(device, object, from, copy_to_opengl);
}

const struct gl_device_functions cuda_gl_functions = {register_object, unregister_object, acquire, release};
