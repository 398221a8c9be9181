/* Translates SPIR-V's image reads, writes and queries. */
#include "compiler/spirv/reader.h"

#include <CL/cl.h>

/* The members of the structure that stands for a sampled image. */
enum { IMAGE_PART, SAMPLER_PART };

/* The arguments of a call of read_image* or write_image*. */
struct texel {
    struct value arguments[5];
    size_t count;
    const struct type *color; /* The type of the colour that the built-in function reads or writes. */
    bool is_write;
};

static const struct type *color_type(struct reader *reader, const struct type *image,
                                     const struct type *given)
{
    const struct type *scalar = spirv_scalar(given);
    spirv_require(reader, scalar->kind == TYPE_FLOAT ? scalar->bits <= 32 : scalar->bits == 32,
                  "a colour cannot have this type");
    return spirv_vector_type(reader, scalar, image->is_depth ? 1 : 4);
}

/* Returns `value` with this many components, by dropping the last ones or appending zeros. */
static struct value resize(struct reader *reader, struct value value, uint32_t components)
{
    const struct type *scalar = spirv_scalar(value.type);
    struct value resized = {NULL, spirv_vector_type(reader, scalar, components)};
    if (resized.type->ir == value.type->ir)
        return value;
    for (uint32_t i = 0; i < components; i++)
        resized.ir =
            spirv_set_component(reader, resized.type, resized.ir, i,
                                i < spirv_components(value.type) ? spirv_get_component(reader, value, i).ir
                                                                 : LLVMConstNull(scalar->ir));
    return resized;
}

static struct value coordinates_in(struct reader *reader, const struct type *image)
{
    uint32_t components = image->axes + image->is_array;
    return resize(reader, spirv_value(reader, 1), components == 3 ? 4 : components);
}

static LLVMValueRef access_as(struct reader *reader, const struct texel *texel, const char *suffix)
{
    const char *name = arena_print(reader->arena, "%s_image%s", texel->is_write ? "write" : "read", suffix);
    const char *signs = !texel->is_write || *suffix != 'u' ? "s" : texel->count == 3 ? "ssu" : "sssu";
    return spirv_call(reader, texel->is_write ? reader->void_type : texel->color, name, signs,
                      texel->arguments, texel->count)
        .ir;
}

/* Reads or writes integers whose sign the module does not state, by branching on the image's channel type.
 * The branch folds in a variant that is specialised on the format. */
static LLVMValueRef access_by_format(struct reader *reader, const struct texel *texel)
{
    LLVMBuilderRef builder = reader->builder;
    LLVMValueRef format =
        spirv_call(reader, reader->i32, "get_image_channel_data_type", "s", texel->arguments, 1).ir;
    LLVMValueRef is_signed =
        LLVMBuildICmp(builder, LLVMIntULE, format, spirv_number(reader->i32, CL_SIGNED_INT32).ir, "");
    LLVMBasicBlockRef sides[2], join = LLVMAppendBasicBlockInContext(reader->context, reader->function, "");
    for (int i = 0; i < 2; i++)
        sides[i] = LLVMAppendBasicBlockInContext(reader->context, reader->function, "");
    LLVMBuildCondBr(builder, is_signed, sides[0], sides[1]);

    LLVMValueRef colors[2];
    for (int i = 0; i < 2; i++) {
        LLVMPositionBuilderAtEnd(builder, sides[i]);
        colors[i] = access_as(reader, texel, i ? "ui" : "i");
        LLVMBuildBr(builder, join);
    }
    LLVMPositionBuilderAtEnd(builder, join);
    if (texel->is_write)
        return NULL;
    LLVMValueRef color = LLVMBuildPhi(builder, texel->color->ir, "");
    LLVMAddIncoming(color, colors, sides, 2);
    return color;
}

/* In this and the next two functions, `index` is the position of the optional mask of image operands. */
static uint32_t image_operands(struct reader *reader, uint32_t index)
{
    return index < reader->at->count ? spirv_word(reader, index) : 0;
}

/* Appends the level or the gradients. Compilers write a constant level of 0 for an access that names none. */
static void add_level(struct reader *reader, struct texel *texel, uint32_t index)
{
    uint32_t operands = image_operands(reader, index), axes = texel->arguments[0].type->axes;
    if (operands & SpvImageOperandsLodMask) {
        struct value level = spirv_value(reader, index + 1);
        if (!LLVMIsNull(level.ir))
            texel->arguments[texel->count++] =
                level.type->kind == TYPE_INTEGER ? spirv_integer(reader, index + 1, reader->i32) : level;
    } else if (operands & SpvImageOperandsGradMask) {
        for (uint32_t i = 1; i <= 2; i++)
            texel->arguments[texel->count++] =
                resize(reader, spirv_value(reader, index + i), axes == 3 ? 4 : axes);
    }
}

static LLVMValueRef access_texel(struct reader *reader, const struct texel *texel, uint32_t index)
{
    uint32_t operands = image_operands(reader, index);
    const struct type *scalar = spirv_scalar(texel->color);
    if (scalar->kind == TYPE_FLOAT)
        return access_as(reader, texel, scalar->bits == 16 ? "h" : "f");
    if (operands & (SpvImageOperandsSignExtendMask | SpvImageOperandsZeroExtendMask))
        return access_as(reader, texel, operands & SpvImageOperandsSignExtendMask ? "i" : "ui");
    return access_by_format(reader, texel);
}

static struct value part_of(struct reader *reader, unsigned part)
{
    struct value pair = spirv_value_of(reader, 0, TYPE_SAMPLED_IMAGE);
    LLVMValueRef value = LLVMBuildExtractValue(reader->builder, pair.ir, part, "");
    if (part == IMAGE_PART)
        return (struct value){value, pair.type->element};
    struct type *sampler = ARENA_NEW(reader->arena, struct type, 1);
    *sampler = (struct type){.kind = TYPE_SAMPLER, .ir = LLVMTypeOf(value)};
    return (struct value){value, sampler};
}

static LLVMValueRef read_texel(struct reader *reader, bool is_sampled)
{
    const struct type *type = spirv_result_type(reader);
    struct value image = is_sampled ? part_of(reader, IMAGE_PART) : spirv_value_of(reader, 0, TYPE_IMAGE);
    struct texel texel = {{image}, 1, color_type(reader, image.type, type), false};
    if (is_sampled)
        texel.arguments[texel.count++] = part_of(reader, SAMPLER_PART);
    texel.arguments[texel.count++] = coordinates_in(reader, image.type);
    add_level(reader, &texel, 2);
    return resize(reader, (struct value){access_texel(reader, &texel, 2), texel.color},
                  spirv_components(type))
        .ir;
}

static void write_texel(struct reader *reader)
{
    struct value image = spirv_value_of(reader, 0, TYPE_IMAGE), color = spirv_value(reader, 2);
    const struct type *type = color_type(reader, image.type, color.type);
    struct texel texel = {{image, coordinates_in(reader, image.type)}, 2, type, true};
    add_level(reader, &texel, 3);
    texel.arguments[texel.count++] = resize(reader, color, spirv_components(type));
    access_texel(reader, &texel, 3);
}

static LLVMValueRef join_sampler(struct reader *reader)
{
    const struct type *type = spirv_result_type(reader);
    spirv_require(reader, type->kind == TYPE_SAMPLED_IMAGE, "its result is not a sampled image");
    LLVMValueRef pair = LLVMBuildInsertValue(reader->builder, LLVMGetPoison(type->ir),
                                             spirv_value_of(reader, 0, TYPE_IMAGE).ir, IMAGE_PART, "");
    return LLVMBuildInsertValue(reader->builder, pair, spirv_value_of(reader, 1, TYPE_SAMPLER).ir,
                                SAMPLER_PART, "");
}

static struct value shrink_to_level(struct reader *reader, struct value size)
{
    LLVMValueRef halved =
        LLVMBuildLShr(reader->builder, size.ir,
                      LLVMBuildAnd(reader->builder, spirv_integer(reader, 1, reader->i32).ir,
                                   spirv_number(reader->i32, 31).ir, ""),
                      "");
    return spirv_call(reader, reader->i32, "max", "u",
                      SPIRV_LIST({halved, reader->i32}, spirv_number(reader->i32, 1)));
}

static LLVMValueRef query_size(struct reader *reader)
{
    static const char *const names[] = {"get_image_width", "get_image_height", "get_image_depth"};
    struct value image = spirv_value_of(reader, 0, TYPE_IMAGE);
    const struct type *type = spirv_result_type(reader);
    spirv_require(reader,
                  spirv_scalar(type)->kind == TYPE_INTEGER &&
                      spirv_components(type) <= image.type->axes + image.type->is_array,
                  "its result type does not fit the image");
    LLVMValueRef sizes = NULL;
    for (uint32_t i = 0; i < spirv_components(type); i++) {
        bool is_axis = i < image.type->axes;
        struct value size = spirv_call(reader, is_axis ? reader->i32 : reader->i64,
                                       is_axis ? names[i] : "get_image_array_size", "s", &image, 1);
        if (is_axis && reader->at->opcode == SpvOpImageQuerySizeLod)
            size = shrink_to_level(reader, size);
        sizes = spirv_set_component(
            reader, type, sizes, i,
            LLVMBuildIntCast2(reader->builder, size.ir, spirv_scalar(type)->ir, false, ""));
    }
    return sizes;
}

/* Queries a number of an image that SPIR-V counts from 0, and OpenCL from `first`. */
static LLVMValueRef query_code(struct reader *reader, const char *name, uint32_t first)
{
    LLVMValueRef code =
        spirv_call(reader, reader->i32, name, "s", SPIRV_LIST(spirv_value_of(reader, 0, TYPE_IMAGE))).ir;
    return LLVMBuildSub(reader->builder, code, spirv_number(reader->i32, first).ir, "");
}

bool spirv_read_image(struct reader *reader)
{
    LLVMValueRef result;
    switch (reader->at->opcode) {
    case SpvOpImageWrite:             write_texel(reader); return true;
    case SpvOpImageRead:              result = read_texel(reader, false); break;
    case SpvOpImageSampleExplicitLod: result = read_texel(reader, true); break;
    case SpvOpSampledImage:           result = join_sampler(reader); break;
    case SpvOpImage:                  result = part_of(reader, IMAGE_PART).ir; break;
    case SpvOpImageQuerySize:
    case SpvOpImageQuerySizeLod:      result = query_size(reader); break;
    case SpvOpImageQueryFormat:
        result = query_code(reader, "get_image_channel_data_type", CL_SNORM_INT8);
        break;
    case SpvOpImageQueryLevels: result = query_code(reader, "get_image_num_mip_levels", 0); break;
    case SpvOpImageQueryOrder:  result = query_code(reader, "get_image_channel_order", CL_R); break;
    default:                    return false;
    }
    spirv_define(reader, result);
    return true;
}
