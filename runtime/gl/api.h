/* The part of OpenGL that Weft uses. It is declared here so that the build needs no OpenGL headers. */
#pragma once

#include "base/common.h"

enum {
    GL_NO_ERROR = 0,
    GL_OUT_OF_MEMORY = 0x0505,

    GL_UNPACK_ALIGNMENT = 0x0CF5,
    GL_PACK_ALIGNMENT = 0x0D05,
    GL_STREAM_COPY = 0x88E2,
    GL_NEAREST = 0x2600,
    GL_TEXTURE_MAG_FILTER = 0x2800,
    GL_TEXTURE_MIN_FILTER = 0x2801,

    GL_COPY_READ_BUFFER = 0x8F36,
    GL_COPY_WRITE_BUFFER = 0x8F37,
    GL_RENDERBUFFER = 0x8D41,
    GL_TEXTURE_1D = 0x0DE0,
    GL_TEXTURE_2D = 0x0DE1,
    GL_TEXTURE_3D = 0x806F,
    GL_TEXTURE_1D_ARRAY = 0x8C18,
    GL_TEXTURE_2D_ARRAY = 0x8C1A,
    GL_TEXTURE_BUFFER = 0x8C2A,
    GL_TEXTURE_RECTANGLE = 0x84F5,
    GL_TEXTURE_CUBE_MAP = 0x8513,
    GL_TEXTURE_CUBE_MAP_POSITIVE_X = 0x8515, /* The six faces follow each other. */
    GL_TEXTURE_CUBE_MAP_NEGATIVE_Z = 0x851A,

    GL_BUFFER_SIZE = 0x8764,
    GL_RENDERBUFFER_WIDTH = 0x8D42,
    GL_RENDERBUFFER_HEIGHT = 0x8D43,
    GL_RENDERBUFFER_INTERNAL_FORMAT = 0x8D44,
    GL_RENDERBUFFER_SAMPLES = 0x8CAB,
    GL_TEXTURE_WIDTH = 0x1000,
    GL_TEXTURE_HEIGHT = 0x1001,
    GL_TEXTURE_INTERNAL_FORMAT = 0x1003,
    GL_TEXTURE_DEPTH = 0x8071,
    GL_TEXTURE_BASE_LEVEL = 0x813C,
    GL_TEXTURE_MAX_LEVEL = 0x813D,
    GL_TEXTURE_BUFFER_DATA_STORE_BINDING = 0x8C2D,
    GL_TEXTURE_BUFFER_OFFSET = 0x919D,
};

#define GL_TIMEOUT_IGNORED UINT64_MAX

/* clang-format off */
#define GL_FUNCTIONS(F) \
    F(uint32_t, GetError, (void)) \
    F(void, Flush, (void)) \
    F(void, Finish, (void)) \
    F(void, PixelStorei, (uint32_t name, int value)) \
    F(bool, IsSync, (void *sync)) \
    F(void, WaitSync, (void *sync, uint32_t flags, uint64_t timeout)) \
    F(bool, IsBuffer, (uint32_t name)) \
    F(void, GenBuffers, (int count, uint32_t *names)) \
    F(void, DeleteBuffers, (int count, const uint32_t *names)) \
    F(void, BindBuffer, (uint32_t target, uint32_t name)) \
    F(void, GetBufferParameteri64v, (uint32_t target, uint32_t name, int64_t *value)) \
    F(void, BufferData, (uint32_t target, size_t size, const void *bytes, uint32_t usage)) \
    F(void, GetBufferSubData, (uint32_t target, size_t offset, size_t size, void *bytes)) \
    F(void, CopyBufferSubData, (uint32_t from, uint32_t to, size_t from_offset, size_t to_offset, size_t size)) \
    F(bool, IsTexture, (uint32_t name)) \
    F(void, GenTextures, (int count, uint32_t *names)) \
    F(void, DeleteTextures, (int count, const uint32_t *names)) \
    F(void, BindTexture, (uint32_t target, uint32_t name)) \
    F(void, TexParameteri, (uint32_t target, uint32_t name, int value)) \
    F(void, GetTexParameteriv, (uint32_t target, uint32_t name, int *value)) \
    F(void, GetTexLevelParameteriv, (uint32_t target, int level, uint32_t name, int *value)) \
    F(void, GetTexImage, (uint32_t target, int level, uint32_t layout, uint32_t type, void *texels)) \
    F(void, TexImage2D, (uint32_t target, int level, uint32_t format, int width, int height, int border, \
                         uint32_t layout, uint32_t type, const void *texels)) \
    F(void, TexSubImage1D, (uint32_t target, int level, int x, int width, uint32_t layout, uint32_t type, \
                            const void *texels)) \
    F(void, TexSubImage2D, (uint32_t target, int level, int x, int y, int width, int height, uint32_t layout, \
                            uint32_t type, const void *texels)) \
    F(void, TexSubImage3D, (uint32_t target, int level, int x, int y, int z, int width, int height, int depth, \
                            uint32_t layout, uint32_t type, const void *texels)) \
    F(bool, IsRenderbuffer, (uint32_t name)) \
    F(void, BindRenderbuffer, (uint32_t target, uint32_t name)) \
    F(void, GetRenderbufferParameteriv, (uint32_t target, uint32_t name, int *value)) \
    F(void, CopyImageSubData, (uint32_t from, uint32_t from_target, int from_level, int from_x, int from_y, int from_z, \
                               uint32_t to, uint32_t to_target, int to_level, int to_x, int to_y, int to_z, \
                               int width, int height, int depth))
/* clang-format on */

/* Each member is the function of that name with "gl" before it. */
struct gl_functions {
/* NOLINTNEXTLINE(bugprone-macro-parentheses) */
#define MEMBER(result, name, parameters) result(*name) parameters;
    GL_FUNCTIONS(MEMBER)
#undef MEMBER
};
