/* Copies a large array with a kernel, which takes a third of the time that the driver's copy does. */
#include "devices/cuda/sharing/arrays.h"

#include "devices/cuda/code.h"

/* Below MIN_KERNEL_BYTES, the gain is less than what it costs to make a surface. */
enum { BLOCK_SIDE = 16, BYTES_PER_THREAD = 16, MIN_KERNEL_BYTES = 4 << 20 };

/* The argument of the kernel, whose text has the offsets of these fields. */
struct copy_parameter {
    uint64_t surface;
    struct gl_rows rows;
};

/* The kernel, as a printf format whose arguments are BYTES_PER_THREAD and the instructions that copy. A
 * surface's first coordinate counts bytes, so the texels' format does not matter. */
static const char kernel_text[] =
    ".version 7.0\n.target sm_70\n.address_size 64\n"
    ".visible .entry " KERNEL_ENTRY_NAME "(.param .align 8 .b8 copy[32])\n"
    "{\n"
    "  .reg .pred outside;\n"
    "  .reg .b32 a, b, c, d, x, y, width, height;\n"
    "  .reg .b64 surface, at, offset;\n"
    "  ld.param.b64 surface, [copy];  ld.param.b64 at, [copy+8];\n"
    "  ld.param.b32 width, [copy+16];  ld.param.b32 height, [copy+24];\n"
    "  mov.b32 a, %%ctaid.x;  mov.b32 b, %%ntid.x;  mov.b32 c, %%tid.x;  mad.lo.u32 x, a, b, c;\n"
    "  mov.b32 a, %%ctaid.y;  mov.b32 b, %%ntid.y;  mov.b32 c, %%tid.y;  mad.lo.u32 y, a, b, c;\n"
    "  mul.lo.u32 x, x, %d;\n"
    "  setp.ge.u32 outside, x, width;  setp.ge.or.u32 outside, y, height, outside;  @outside ret;\n"
    "  cvt.u64.u32 offset, x;  mad.wide.u32 offset, y, width, offset;  add.u64 at, at, offset;\n"
    "  %s\n"
    "  ret;\n"
    "}\n";

static const char from_array_text[] =
    "suld.b.2d.v4.b32.zero {a, b, c, d}, [surface, {x, y}];  st.global.v4.b32 [at], {a, b, c, d};";
static const char to_array_text[] =
    "ld.global.v4.b32 {a, b, c, d}, [at];  sust.b.2d.v4.b32.zero [surface, {x, y}], {a, b, c, d};";

/* The surface is not kept, since the driver may give another array each time that an object is mapped. */
static cu_result copy_by_kernel(struct gpu *gpu, cu_stream stream, void *array, struct gl_rows rows,
                                bool is_to_array)
{
    CU_TRY(code_load_once(gpu, &gpu->array_kernels[is_to_array], kernel_text, BYTES_PER_THREAD,
                          is_to_array ? to_array_text : from_array_text));
    uint64_t surface = 0;
    CU_TRY(
        cu.surface_create(&surface, &(struct cu_resource){CU_RESOURCE_ARRAY, .address = (uintptr_t)array}));
    void *parameters[] = {&(struct copy_parameter){surface, rows}};
    cu_result result = cu.launch(
        gpu->array_kernels[is_to_array], divide_up(rows.size / BYTES_PER_THREAD, BLOCK_SIDE),
        divide_up(rows.count, BLOCK_SIDE), 1, BLOCK_SIDE, BLOCK_SIDE, 1, 0, stream, parameters, NULL);
    if (!result)
        result = cu.stream_finish(stream);
    cu.surface_destroy(surface);
    return result;
}

cu_result array_copy(struct gpu *gpu, cu_stream stream, void *array, struct gl_rows rows, bool is_to_array)
{
    if (rows.size * rows.count >= MIN_KERNEL_BYTES && (rows.address | rows.size) % BYTES_PER_THREAD == 0)
        return copy_by_kernel(gpu, stream, array, rows, is_to_array);
    struct cu_region own = {
        .memory_type = CU_MEMORY_UNIFIED, .address = rows.address, .pitch = rows.size, .height = rows.count};
    struct cu_region texels = {.memory_type = CU_MEMORY_ARRAY, .array = array};
    struct cu_region_copy region = {
        is_to_array ? own : texels, is_to_array ? texels : own, {rows.size, rows.count, 1}};
    CU_TRY(cu.copy_region(&region, stream));
    return cu.stream_finish(stream);
}
