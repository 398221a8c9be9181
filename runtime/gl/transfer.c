/* Copies between OpenGL's objects and the host's copy of their memory objects. */
#include "runtime/gl/transfer.h"

#include "runtime/command/queue.h"
#include "runtime/core/error.h"
#include "runtime/gl/object.h"
#include "runtime/memory/storage.h"

struct transfer {
    enum gl_direction direction;
    struct gl_share *share;
    bool has_run;
    cl_mem failed; /* The object that could not be copied, or NULL. */
    uint32_t gl_error;
    cl_uint count;
    struct {
        cl_mem memory;
        void *bytes;
    } items[];
};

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

/* OpenGL reads a whole level, which would overrun the bytes if the application had made the texture larger.
 */
static bool has_kept_size(const struct gl_functions *gl, const struct gl_object *object)
{
    int width = 0, height = 0, depth = 0;
    gl->GetTexLevelParameteriv(object->target, object->level, GL_TEXTURE_WIDTH, &width);
    gl->GetTexLevelParameteriv(object->target, object->level, GL_TEXTURE_HEIGHT, &height);
    gl->GetTexLevelParameteriv(object->target, object->level, GL_TEXTURE_DEPTH, &depth);
    return width == object->width && height == object->height && depth == object->depth;
}

static bool copy_texture(const struct gl_functions *gl, enum gl_direction direction,
                         const struct gl_object *object, void *bytes)
{
    uint32_t target = object->target, layout = object->format.layout, type = object->format.type;
    gl->BindTexture(gl_binding_target(target), object->name);
    bool is_unchanged = direction == GL_RELEASE || has_kept_size(gl, object);
    if (direction == GL_ACQUIRE) {
        if (is_unchanged)
            gl->GetTexImage(target, object->level, layout, type, bytes);
    } else if (target == GL_TEXTURE_1D) {
        gl->TexSubImage1D(target, object->level, 0, object->width, layout, type, bytes);
    } else if (target == GL_TEXTURE_3D || target == GL_TEXTURE_2D_ARRAY) {
        gl->TexSubImage3D(target, object->level, 0, 0, 0, object->width, object->height, object->depth,
                          layout, type, bytes);
    } else {
        gl->TexSubImage2D(target, object->level, 0, 0, object->width, object->height, layout, type, bytes);
    }
    gl->BindTexture(gl_binding_target(target), 0);
    return is_unchanged;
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

/* An object that no command has ever written, such as a frame of input, need not be copied back. */
static void copy_all(const struct gl_functions *gl, void *argument)
{
    struct transfer *transfer = argument;
    for (cl_uint i = 0; i < transfer->count && !transfer->failed; i++) {
        cl_mem memory = transfer->items[i].memory;
        const struct gl_object *object = memory->gl_object;
        if (transfer->direction == GL_RELEASE && !memory->storage->has_writer)
            continue;
        bool is_copied = true;
        if (object->buffer)
            copy_buffer(gl, transfer->direction, memory, transfer->items[i].bytes);
        else if (object->type == CL_GL_OBJECT_RENDERBUFFER)
            copy_renderbuffer(gl, transfer->direction, object, transfer->items[i].bytes);
        else
            is_copied = copy_texture(gl, transfer->direction, object, transfer->items[i].bytes);
        transfer->gl_error = gl->GetError();
        if (!is_copied || transfer->gl_error != GL_NO_ERROR)
            transfer->failed = memory;
    }
    gl->Finish();
}

static void run_transfer(void *argument)
{
    struct transfer *transfer = argument;
    transfer->has_run = gl_share_run_here(transfer->share, copy_all, transfer);
}

static cl_int complete_transfer(struct operation *operation, cl_int status)
{
    const struct transfer *transfer = operation->payload;
    report_entry_point = NULL;
    if (!transfer->has_run)
        return gl_refuse_lost_context(operation->context);
    if (transfer->gl_error == GL_OUT_OF_MEMORY)
        return refuse(operation->context, CL_OUT_OF_RESOURCES, "OpenGL is out of memory");
    if (transfer->failed)
        return refuse(operation->context, CL_INVALID_GL_OBJECT,
                      "OpenGL's object %u cannot be copied: it is mapped, or has been deleted or resized",
                      transfer->failed->gl_object->name);
    for (cl_uint i = 0; i < transfer->count && transfer->direction == GL_ACQUIRE; i++) {
        cl_mem memory = transfer->items[i].memory;
        if (!memory->storage->is_single)
            TRY(storage_mark_written(memory->storage, HOST_MEMORY_NODE, 0, memory->size));
    }
    return status;
}

/* An acquisition does not declare its write, so that it does not count as the storage's writer. It records
 * the write when it completes. */
static cl_int add_object(struct operation *operation, cl_mem memory)
{
    struct transfer *transfer = operation->payload;
    struct memory_region start;
    TRY(operation_use(operation, memory, 0, memory->size,
                      transfer->direction == GL_RELEASE ? ACCESS_READ : ACCESS_NONE, &start));
    transfer->items[transfer->count].memory = memory;
    transfer->items[transfer->count++].bytes = region_host(&start);
    return CL_SUCCESS;
}

cl_int gl_transfer(cl_command_queue queue, enum gl_direction direction, const cl_mem *objects, cl_uint count,
                   struct operation **operation)
{
    static const struct operation_hooks hooks = {.complete = complete_transfer};
    struct operation *created = NULL;
    struct transfer *transfer = NULL;
    TRY(operation_create(queue, count, sizeof *transfer + count * sizeof *transfer->items, &created));
    transfer = created->payload;
    *transfer = (struct transfer){.direction = direction, .share = queue->context->gl_share};
    created->hooks = &hooks;
    created->on_host = true;
    created->host_thread = GL_THREAD;
    created->op.kind = OP_CALL;
    created->op.call = (struct call_op){run_transfer, transfer};

    cl_int status = CL_SUCCESS;
    for (cl_uint i = 0; i < count && status == CL_SUCCESS; i++)
        status = add_object(created, objects[i]);
    return operation_deliver(created, status, operation);
}
