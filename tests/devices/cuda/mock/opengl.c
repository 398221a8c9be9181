/* The mock's graphics interop. It maps a buffer, or a texture of single bytes, by copying it from the OpenGL
 * context that is current, and copies it back when it is unmapped. An array is the address of its rows. */
#include "mock.h"

#include <dlfcn.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

#pragma GCC diagnostic ignored "-Wunused-parameter"

enum {
    GL_TEXTURE_WIDTH = 0x1000,
    GL_TEXTURE_HEIGHT = 0x1001,
    GL_TEXTURE_INTERNAL_FORMAT = 0x1003,
    GL_TEXTURE_2D = 0x0DE1,
    GL_UNSIGNED_BYTE = 0x1401,
    GL_RED = 0x1903,
    GL_R8 = 0x8229,
    GL_BUFFER_SIZE = 0x8764,
};

typedef void GetNamedBufferParameteriv(unsigned name, unsigned parameter, int *value);
typedef void GetTextureLevelParameteriv(unsigned name, int level, unsigned parameter, int *value);
typedef void GetNamedBufferSubData(unsigned name, long offset, size_t size, void *bytes);
typedef void NamedBufferSubData(unsigned name, long offset, size_t size, const void *bytes);
typedef void GetTextureImage(unsigned name, int level, unsigned layout, unsigned type, int size, void *bytes);
typedef void TextureSubImage2D(unsigned name, int level, int x, int y, int width, int height, unsigned layout,
                               unsigned type, const void *bytes);

/* Calls a function of the OpenGL that the test links with. */
#define GL(name, ...) ((name *)dlsym(RTLD_DEFAULT, "gl" #name))(__VA_ARGS__)

struct cu_graphics {
    unsigned name;
    int width, height; /* A buffer has no height. */
    uint64_t address;  /* It is 0 unless the object is mapped. */
};

/* Through these, a test counts the objects that are registered, those that are mapped, and the surfaces. */
atomic_size_t mock_registered_count, mock_mapped_count, mock_surface_count, mock_destroyed_surface_count;

atomic_size_t mock_mapping_calls; /* Those that map, and those that unmap. */

atomic_size_t mock_unmapping_milliseconds; /* A test may set this. */

/* The EGL context that was current when an object was last mapped, and last unmapped. */
atomic_size_t mock_mapping_context, mock_unmapping_context;

static size_t current_context(void)
{
    return (size_t)((void *(*)(void))dlsym(RTLD_DEFAULT, "eglGetCurrentContext"))();
}

static size_t size_of(cu_graphics object)
{
    return (size_t)object->width * MAX(object->height, 1);
}

cu_result cuGLGetDevices_v2(unsigned *count, int *devices, unsigned capacity, int which)
{
    *count = 1;
    *devices = 0;
    return context_state();
}

static cu_result keep(cu_graphics *object, struct cu_graphics value)
{
    *object = malloc(sizeof value);
    **object = value;
    mock_registered_count++;
    return context_state();
}

cu_result cuGraphicsGLRegisterBuffer(cu_graphics *object, unsigned name, unsigned flags)
{
    struct cu_graphics buffer = {.name = name};
    GL(GetNamedBufferParameteriv, name, GL_BUFFER_SIZE, &buffer.width);
    return keep(object, buffer);
}

cu_result cuGraphicsGLRegisterImage(cu_graphics *object, unsigned name, unsigned target, unsigned flags)
{
    struct cu_graphics texture = {.name = name};
    int format = 0;
    if (target == GL_TEXTURE_2D)
        GL(GetTextureLevelParameteriv, name, 0, GL_TEXTURE_INTERNAL_FORMAT, &format);
    if (format != GL_R8)
        return CU_INVALID_VALUE;
    GL(GetTextureLevelParameteriv, name, 0, GL_TEXTURE_WIDTH, &texture.width);
    GL(GetTextureLevelParameteriv, name, 0, GL_TEXTURE_HEIGHT, &texture.height);
    return keep(object, texture);
}

cu_result cuGraphicsUnregisterResource(cu_graphics object)
{
    require(!object->address, "what is unregistered is still mapped");
    free(object);
    mock_registered_count--;
    return context_state();
}

static cu_result map(cu_graphics object)
{
    require(!object->address, "an object is mapped twice");
    CU_TRY(cuMemAlloc_v2(&object->address, size_of(object)));
    void *bytes = (void *)(object->address & ~DEVICE_BIT);
    if (object->height)
        GL(GetTextureImage, object->name, 0, GL_RED, GL_UNSIGNED_BYTE, (int)size_of(object), bytes);
    else
        GL(GetNamedBufferSubData, object->name, 0, size_of(object), bytes);
    mock_mapped_count++;
    mock_mapping_context = current_context();
    return CU_SUCCESS;
}

static cu_result unmap(cu_graphics object)
{
    require(object->address, "what is unmapped is not mapped");
    void *bytes = (void *)(object->address & ~DEVICE_BIT);
    if (object->height)
        GL(TextureSubImage2D, object->name, 0, 0, 0, object->width, object->height, GL_RED, GL_UNSIGNED_BYTE,
           bytes);
    else
        GL(NamedBufferSubData, object->name, 0, size_of(object), bytes);
    CU_TRY(cuMemFree_v2(object->address));
    object->address = 0;
    mock_mapped_count--;
    mock_unmapping_context = current_context();
    return CU_SUCCESS;
}

cu_result cuGraphicsMapResources(unsigned count, cu_graphics *objects, cu_stream stream)
{
    mock_mapping_calls++;
    for (unsigned i = 0; i < count; i++)
        CU_TRY(map(objects[i]));
    return CU_SUCCESS;
}

cu_result cuGraphicsUnmapResources(unsigned count, cu_graphics *objects, cu_stream stream)
{
    mock_mapping_calls++;
    usleep(mock_unmapping_milliseconds * 1000);
    CU_TRY(cuStreamSynchronize(stream));
    for (unsigned i = 0; i < count; i++)
        CU_TRY(unmap(objects[i]));
    return CU_SUCCESS;
}

cu_result cuGraphicsResourceGetMappedPointer_v2(uint64_t *address, size_t *size, cu_graphics object)
{
    require(object->address && !object->height, "the object is not a mapped buffer");
    *address = object->address;
    *size = size_of(object);
    return context_state();
}

cu_result cuGraphicsSubResourceGetMappedArray(void **array, cu_graphics object, unsigned layer,
                                              unsigned level)
{
    require(object->address && object->height, "the object is not a mapped texture");
    *array = (void *)object->address;
    return context_state();
}

cu_result cuSurfObjectCreate(uint64_t *surface, const struct cu_resource *resource)
{
    require(resource->type == CU_RESOURCE_ARRAY && is_known_memory(resource->address),
            "a surface is not of a mapped texture");
    *surface = ++mock_surface_count;
    return context_state();
}

cu_result cuSurfObjectDestroy(uint64_t surface)
{
    mock_destroyed_surface_count++;
    return context_state();
}
