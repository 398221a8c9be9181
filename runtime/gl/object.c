/* Asks OpenGL for the size and format of an object, and creates a memory object like it. */
#include "runtime/gl/object.h"

#include "runtime/core/error.h"
#include "runtime/memory/image_format.h"
#include "runtime/memory/storage.h"

#include <stdlib.h>

cl_gl_object_type gl_texture_type(uint32_t target)
{
    switch (target) {
    case GL_TEXTURE_1D:        return CL_GL_OBJECT_TEXTURE1D;
    case GL_TEXTURE_1D_ARRAY:  return CL_GL_OBJECT_TEXTURE1D_ARRAY;
    case GL_TEXTURE_BUFFER:    return CL_GL_OBJECT_TEXTURE_BUFFER;
    case GL_TEXTURE_2D:
    case GL_TEXTURE_RECTANGLE: return CL_GL_OBJECT_TEXTURE2D;
    case GL_TEXTURE_2D_ARRAY:  return CL_GL_OBJECT_TEXTURE2D_ARRAY;
    case GL_TEXTURE_3D:        return CL_GL_OBJECT_TEXTURE3D;
    default:                   return gl_binding_target(target) != target ? CL_GL_OBJECT_TEXTURE2D : 0;
    }
}

/* What OpenGL says of an object. All is 0 if there is no such object. */
struct description {
    struct gl_object object;
    int samples, base_level, max_level;
};

/* Each of these leaves nothing bound, because a binding would keep a deleted object's memory in use. */
static void describe_buffer(const struct gl_functions *gl, struct description *description)
{
    struct gl_object *object = &description->object;
    if (!gl->IsBuffer(object->name))
        return;
    object->buffer = object->name;
    gl->BindBuffer(GL_COPY_READ_BUFFER, object->name);
    gl->GetBufferParameteri64v(GL_COPY_READ_BUFFER, GL_BUFFER_SIZE, &object->buffer_size);
    gl->BindBuffer(GL_COPY_READ_BUFFER, 0);
}

static void describe_renderbuffer(const struct gl_functions *gl, struct description *description)
{
    struct gl_object *object = &description->object;
    if (!gl->IsRenderbuffer(object->name))
        return;
    object->depth = 1;
    gl->BindRenderbuffer(GL_RENDERBUFFER, object->name);
    gl->GetRenderbufferParameteriv(GL_RENDERBUFFER, GL_RENDERBUFFER_WIDTH, &object->width);
    gl->GetRenderbufferParameteriv(GL_RENDERBUFFER, GL_RENDERBUFFER_HEIGHT, &object->height);
    gl->GetRenderbufferParameteriv(GL_RENDERBUFFER, GL_RENDERBUFFER_INTERNAL_FORMAT,
                                   &object->internal_format);
    gl->GetRenderbufferParameteriv(GL_RENDERBUFFER, GL_RENDERBUFFER_SAMPLES, &description->samples);
    gl->BindRenderbuffer(GL_RENDERBUFFER, 0);
}

static int level_parameter(const struct gl_functions *gl, const struct gl_object *object, int level,
                           uint32_t name)
{
    int value = 0;
    gl->GetTexLevelParameteriv(object->target, object->first_level + level, name, &value);
    return value;
}

/* Whether the texture has a further level, counted from the first, of the size and format that follow from
 * it. */
static bool has_level(const struct gl_functions *gl, const struct gl_object *object, int level)
{
    bool has_rows = object->target != GL_TEXTURE_1D_ARRAY, has_depth = object->target == GL_TEXTURE_3D;
    if (!((object->width | object->height * has_rows | object->depth * has_depth) >> level))
        return false;
    return level_parameter(gl, object, level, GL_TEXTURE_WIDTH) == MAX(object->width >> level, 1) &&
           level_parameter(gl, object, level, GL_TEXTURE_HEIGHT) ==
               MAX(object->height >> level * has_rows, 1) &&
           level_parameter(gl, object, level, GL_TEXTURE_DEPTH) ==
               MAX(object->depth >> level * has_depth, 1) &&
           level_parameter(gl, object, level, GL_TEXTURE_INTERNAL_FORMAT) == object->internal_format;
}

/* Returns the highest level that the bound texture may have. Expects `first_level` to be 0. */
static int last_level(const struct gl_functions *gl, const struct gl_object *object, int base_level)
{
    int limit = 0, size = level_parameter(gl, object, base_level, GL_TEXTURE_WIDTH);
    gl->GetTexParameteriv(gl_binding_target(object->target), GL_TEXTURE_MAX_LEVEL, &limit);
    if (object->target != GL_TEXTURE_1D_ARRAY)
        size |= level_parameter(gl, object, base_level, GL_TEXTURE_HEIGHT);
    if (object->target == GL_TEXTURE_3D)
        size |= level_parameter(gl, object, base_level, GL_TEXTURE_DEPTH);
    return size > 0 ? MIN(limit, base_level + 31 - __builtin_clz(size)) : limit;
}

/* Binding fails if the texture was made for another target. */
static void describe_texture(const struct gl_functions *gl, struct description *description)
{
    struct gl_object *object = &description->object;
    uint32_t binding = gl_binding_target(object->target);
    if (!gl->IsTexture(object->name))
        return;
    gl->BindTexture(binding, object->name);
    if (gl->GetError() != GL_NO_ERROR)
        return;
    if (binding != GL_TEXTURE_BUFFER && binding != GL_TEXTURE_RECTANGLE) {
        gl->GetTexParameteriv(binding, GL_TEXTURE_BASE_LEVEL, &description->base_level);
        description->max_level = last_level(gl, object, description->base_level);
    }
    object->first_level = object->level < 0 ? description->base_level : object->level;
    object->width = level_parameter(gl, object, 0, GL_TEXTURE_WIDTH);
    object->height = level_parameter(gl, object, 0, GL_TEXTURE_HEIGHT);
    object->depth = level_parameter(gl, object, 0, GL_TEXTURE_DEPTH);
    object->internal_format = level_parameter(gl, object, 0, GL_TEXTURE_INTERNAL_FORMAT);
    if (binding == GL_TEXTURE_BUFFER) {
        object->buffer = level_parameter(gl, object, 0, GL_TEXTURE_BUFFER_DATA_STORE_BINDING);
        object->offset = level_parameter(gl, object, 0, GL_TEXTURE_BUFFER_OFFSET);
        object->width *= gl->IsBuffer(object->buffer); /* A deleted buffer cannot be copied. */
    }
    object->level_count = 1;
    while (object->level < 0 && object->first_level + object->level_count <= description->max_level &&
           has_level(gl, object, object->level_count))
        object->level_count++;
    gl->BindTexture(binding, 0);
}

static void describe(const struct gl_functions *gl, void *argument)
{
    struct description *description = argument;
    if (description->object.type == CL_GL_OBJECT_BUFFER)
        describe_buffer(gl, description);
    else if (description->object.type == CL_GL_OBJECT_RENDERBUFFER)
        describe_renderbuffer(gl, description);
    else
        describe_texture(gl, description);
}

bool gl_object_is_unchanged(const struct gl_functions *gl, const struct gl_object *object)
{
    struct description description = {
        .object = {object->name, object->target, object->level, .type = object->type}};
    describe(gl, &description);
    const struct gl_object *now = &description.object;
    return now->width == object->width && now->height == object->height && now->depth == object->depth &&
           now->first_level == object->first_level && now->level_count == object->level_count &&
           now->buffer_size == object->buffer_size && now->internal_format == object->internal_format;
}

/* ---- Registering with a GPU ---- */

/* Registering may make OpenGL move the bytes, which a mapping in another context would not wait for. */
static void register_with_a_device(const struct gl_functions *gl, void *argument)
{
    cl_mem memory = argument;
    struct gl_object *object = memory->gl_object;
    uint32_t target = object->type == CL_GL_OBJECT_BUFFER ? 0 : object->target;
    for (cl_uint i = 0; i < memory->context->device_count && !object->device; i++) {
        struct device *backend = memory->context->devices[i]->backend;
        if (backend->functions->gl)
            object->registration = backend->functions->gl->register_object(backend, object->name, target);
        if (object->registration)
            object->device = memory->context->devices[i];
    }
    gl->Finish();
}

static bool can_be_registered(const struct gl_object *object)
{
    return !object->level && (object->type == CL_GL_OBJECT_BUFFER || object->target == GL_RENDERBUFFER ||
                              object->target == GL_TEXTURE_2D || object->target == GL_TEXTURE_RECTANGLE);
}

static void unregister(const struct gl_functions *gl, void *argument)
{
    (void)gl;
    const struct gl_object *object = argument;
    struct device *backend = object->device->backend;
    backend->functions->gl->unregister_object(backend, object->registration);
}

void gl_object_destroy(cl_context context, struct gl_object *object)
{
    if (object && object->device)
        gl_share_run(context->gl_share, unregister, object);
    free(object);
}

/* ---- Creating ---- */

static cl_int create_buffer(cl_context context, cl_mem_flags flags, const struct description *description,
                            cl_mem *memory)
{
    if (description->object.buffer_size <= 0)
        return refuse(context, CL_INVALID_GL_OBJECT, "%u is not an OpenGL buffer that has data",
                      description->object.name);
    struct memory_request request = {
        .type = CL_MEM_OBJECT_BUFFER, .flags = flags, .size = description->object.buffer_size};
    return memory_create(context, &request, memory);
}

static cl_int validate_image(cl_context context, struct description *description)
{
    struct gl_object *object = &description->object;
    if (object->first_level < description->base_level || object->first_level > description->max_level)
        return refuse(context, CL_INVALID_MIP_LEVEL, "the texture's levels are %d to %d, not %d",
                      description->base_level, description->max_level, object->level);
    if (object->width <= 0 || object->height <= 0 || object->depth <= 0)
        return refuse(context, CL_INVALID_GL_OBJECT,
                      "%u is not an OpenGL object for target 0x%x with texels at level %d", object->name,
                      object->target, object->level);
    if (description->samples > 0)
        return refuse(context, CL_INVALID_OPERATION, "a renderbuffer with several samples cannot be shared");
    if (!gl_format_find(object->internal_format, &object->format))
        return refuse(
            context, CL_INVALID_IMAGE_FORMAT_DESCRIPTOR,
            "OpenGL's format 0x%x cannot be shared; use one with 1, 2 or 4 colour channels of equal size",
            object->internal_format);
    return CL_SUCCESS;
}

static cl_mem_object_type image_type_of(cl_gl_object_type type)
{
    switch (type) {
    case CL_GL_OBJECT_TEXTURE1D:       return CL_MEM_OBJECT_IMAGE1D;
    case CL_GL_OBJECT_TEXTURE1D_ARRAY: return CL_MEM_OBJECT_IMAGE1D_ARRAY;
    case CL_GL_OBJECT_TEXTURE_BUFFER:  return CL_MEM_OBJECT_IMAGE1D_BUFFER;
    case CL_GL_OBJECT_TEXTURE2D_ARRAY: return CL_MEM_OBJECT_IMAGE2D_ARRAY;
    case CL_GL_OBJECT_TEXTURE3D:       return CL_MEM_OBJECT_IMAGE3D;
    default:                           return CL_MEM_OBJECT_IMAGE2D;
    }
}

static cl_int create_image(cl_context context, cl_mem_flags flags, struct description *description,
                           cl_mem *memory)
{
    TRY(validate_image(context, description));
    const struct gl_object *object = &description->object;
    bool has_layers_as_rows = object->type == CL_GL_OBJECT_TEXTURE1D_ARRAY;
    struct image_shape shape = {
        .type = image_type_of(object->type),
        .width = object->width,
        .height = has_layers_as_rows ? 1 : object->height,
        .slices = has_layers_as_rows ? object->height : object->depth,
        .levels = object->level < 0 ? object->level_count : 0,
        .row_pitch = object->width * image_format_size(object->format.image_format),
    };
    shape.slice_pitch = shape.row_pitch * shape.height;
    return image_create(context, (struct memory_request){.flags = flags}, object->format.image_format, shape,
                        memory);
}

cl_int gl_object_create(cl_context context, cl_mem_flags flags, struct gl_object object, cl_mem *memory)
{
    struct description description = {.object = object};
    gl_finish_caller(context->gl_share);
    if (!gl_share_run(context->gl_share, describe, &description))
        return gl_refuse_lost_context(context);

    struct gl_object *kept = malloc(sizeof *kept);
    if (!kept)
        return refuse_no_memory(context);
    cl_int status = object.type == CL_GL_OBJECT_BUFFER ? create_buffer(context, flags, &description, memory)
                                                       : create_image(context, flags, &description, memory);
    if (status != CL_SUCCESS) {
        free(kept);
        return status;
    }
    *kept = description.object;
    (*memory)->gl_object = kept;
    if (can_be_registered(kept))
        gl_share_run(context->gl_share, register_with_a_device, *memory);
    (*memory)->storage->is_for_host = !kept->device;
    return CL_SUCCESS;
}
