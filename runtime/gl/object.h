/* Memory objects that mirror a buffer, a texture or one of its levels, or a renderbuffer of OpenGL's. They
 * have bytes of their own, which transfer.h copies. */
#pragma once

#include "runtime/gl/formats.h"
#include "runtime/gl/share.h"
#include "runtime/memory/image.h"

#include <CL/cl_gl.h>

enum gl_direction { GL_ACQUIRE, GL_RELEASE };

struct gl_object {
    /* The application names these. The target is GL_COPY_READ_BUFFER for a buffer. */
    uint32_t name, target;
    int level; /* A negative level stands for all that the texture has. */

    cl_gl_object_type type;
    uint32_t buffer; /* The buffer that holds the bytes, from `offset` on; or 0 if they are an image's. */
    size_t offset;
    struct gl_format format;
    int first_level, level_count;
    int width, height, depth; /* As OpenGL counts them, so the layers of a 1D array are its rows. */
    int64_t buffer_size;      /* of an object that is a buffer */
    int internal_format;

    cl_device_id device; /* The GPU that copies the bytes by itself, or NULL if they pass through the host. */
    struct gl_registration *registration;
    atomic_bool is_stale; /* The last acquisition failed, so the bytes must not be copied back. */
};

/* Returns the target to which a texture is bound, which differs for a face of a cube map. */
static inline uint32_t gl_binding_target(uint32_t target)
{
    bool is_face = target >= GL_TEXTURE_CUBE_MAP_POSITIVE_X && target <= GL_TEXTURE_CUBE_MAP_NEGATIVE_Z;
    return is_face ? GL_TEXTURE_CUBE_MAP : target;
}

/* Returns the type of a texture's memory object, or 0 if textures of that target cannot be shared. */
cl_gl_object_type gl_texture_type(uint32_t target);

/* Of `object`, the caller has set the name, the target, the level and the type. The context has a share. */
cl_int gl_object_create(cl_context context, cl_mem_flags flags, struct gl_object object, cl_mem *memory);

/* Accepts NULL. */
void gl_object_destroy(cl_context context, struct gl_object *object);

/* Whether OpenGL's object still has its size and format. This is for a task on the OpenGL thread. */
bool gl_object_is_unchanged(const struct gl_functions *gl, const struct gl_object *object);
