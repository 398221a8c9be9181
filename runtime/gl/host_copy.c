/* Copies each kind of object with OpenGL's own functions. */
#include "runtime/gl/host_copy.h"

/* Only a copy from another buffer can write to immutable storage. */
static void copy_buffer(const struct gl_functions *gl, enum gl_direction direction, cl_mem memory,
                        void *bytes)
{
    const struct gl_object *object = memory->gl_object;
    gl->BindBuffer(GL_COPY_WRITE_BUFFER, object->buffer);
    if (direction == GL_ACQUIRE) {
        gl->GetBufferSubData(GL_COPY_WRITE_BUFFER, object->offset, memory->size, bytes);
    } else {
        uint32_t staging = 0;
        gl->GenBuffers(1, &staging);
        gl->BindBuffer(GL_COPY_READ_BUFFER, staging);
        gl->BufferData(GL_COPY_READ_BUFFER, memory->size, bytes, GL_STREAM_COPY);
        gl->CopyBufferSubData(GL_COPY_READ_BUFFER, GL_COPY_WRITE_BUFFER, 0, object->offset, memory->size);
        gl->DeleteBuffers(1, &staging);
    }
    gl->BindBuffer(GL_COPY_WRITE_BUFFER, 0);
}

static void copy_level(const struct gl_functions *gl, enum gl_direction direction,
                       const struct gl_object *object, int level, struct image_shape shape, void *bytes)
{
    uint32_t target = object->target, layout = object->format.layout, type = object->format.type;
    int width = (int)shape.width, height = (int)shape.height, slices = (int)shape.slices;
    if (direction == GL_ACQUIRE)
        gl->GetTexImage(target, level, layout, type, bytes);
    else if (target == GL_TEXTURE_1D)
        gl->TexSubImage1D(target, level, 0, width, layout, type, bytes);
    else if (target == GL_TEXTURE_3D || target == GL_TEXTURE_2D_ARRAY)
        gl->TexSubImage3D(target, level, 0, 0, 0, width, height, slices, layout, type, bytes);
    else
        gl->TexSubImage2D(target, level, 0, 0, width, height * slices, layout, type, bytes);
}

static void copy_texture(const struct gl_functions *gl, enum gl_direction direction, cl_mem memory,
                         char *bytes)
{
    const struct gl_object *object = memory->gl_object;
    const struct image_shape *shape = &((const struct image *)memory)->shape;
    gl->BindTexture(gl_binding_target(object->target), object->name);
    for (int i = 0; i < object->level_count; i++)
        copy_level(gl, direction, object, object->first_level + i, image_level_shape(shape, i),
                   bytes + image_level_offset(shape, i));
    gl->BindTexture(gl_binding_target(object->target), 0);
}

/* A renderbuffer is copied by way of a texture, which is complete because its filter needs no further levels.
 */
static void copy_renderbuffer(const struct gl_functions *gl, enum gl_direction direction,
                              const struct gl_object *object, void *bytes)
{
    const struct gl_format *format = &object->format;
    uint32_t texture = 0;
    gl->GenTextures(1, &texture);
    gl->BindTexture(GL_TEXTURE_2D, texture);
    gl->TexParameteri(GL_TEXTURE_2D, GL_TEXTURE_MIN_FILTER, GL_NEAREST);
    gl->TexParameteri(GL_TEXTURE_2D, GL_TEXTURE_MAG_FILTER, GL_NEAREST);
    gl->TexImage2D(GL_TEXTURE_2D, 0, format->internal_format, object->width, object->height, 0,
                   format->layout, format->type, direction == GL_RELEASE ? bytes : NULL);
    if (direction == GL_ACQUIRE) {
        gl->CopyImageSubData(object->name, GL_RENDERBUFFER, 0, 0, 0, 0, texture, GL_TEXTURE_2D, 0, 0, 0, 0,
                             object->width, object->height, 1);
        gl->GetTexImage(GL_TEXTURE_2D, 0, format->layout, format->type, bytes);
    } else {
        gl->CopyImageSubData(texture, GL_TEXTURE_2D, 0, 0, 0, 0, object->name, GL_RENDERBUFFER, 0, 0, 0, 0,
                             object->width, object->height, 1);
    }
    gl->DeleteTextures(1, &texture);
}

void gl_copy_through_host(const struct gl_functions *gl, enum gl_direction direction, cl_mem memory,
                          void *bytes)
{
    const struct gl_object *object = memory->gl_object;
    if (object->buffer)
        copy_buffer(gl, direction, memory, bytes);
    else if (object->type == CL_GL_OBJECT_RENDERBUFFER)
        copy_renderbuffer(gl, direction, object, bytes);
    else
        copy_texture(gl, direction, memory, bytes);
}
