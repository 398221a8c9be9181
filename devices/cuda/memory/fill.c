/* Fills a region with a pattern: by the driver's memset where that can do it, and otherwise by a small
 * kernel. */
#include "devices/common/region.h"
#include "devices/cuda/code.h"
#include "devices/cuda/memory/copy.h"

#include <string.h>

enum { THREADS = 256, MAX_BLOCKS = 1 << 20, WIDE_STORE = 16 };

/* The argument of the fill kernel, whose text has the offsets of these fields. */
struct fill_parameter {
    uint8_t pattern[128]; /* The pattern, repeated to fill the array. */
    uint64_t address, row_pitch, slice_pitch;
    uint64_t size[3]; /* bytes, rows, slices */
};

/* The fill kernel, as a printf format. A thread stores 1 or 16 bytes at a time, and strides over all three
 * dimensions. The format's arguments are that size, and then the type and registers for the load and for
 * the store. */
static const char kernel_text[] =
    ".version 7.0\n.target sm_70\n.address_size 64\n"
    ".visible .entry " KERNEL_ENTRY_NAME "(.param .align 16 .b8 fill[176])\n"
    "{\n"
    "  .reg .pred more;\n"
    "  .reg .b32 a, b, c, d, unit;\n"
    "  .reg .b64 base, row_pitch, slice_pitch, width, rows, all_rows, x, x_step, row, row_step, y, z, at;\n"
    "  mov.b32 unit, %u;\n"
    "  ld.param.b64 base, [fill+128];  ld.param.b64 row_pitch, [fill+136];\n"
    "  ld.param.b64 slice_pitch, [fill+144];  ld.param.b64 width, [fill+152];\n"
    "  ld.param.b64 rows, [fill+160];  ld.param.b64 all_rows, [fill+168];\n"
    "  mul.lo.u64 all_rows, all_rows, rows;\n"
    "  mov.b32 a, %%nctaid.x;  mov.b32 b, %%ntid.x;  mul.lo.u32 a, a, b;  mul.wide.u32 x_step, a, unit;\n"
    "  mov.b32 a, %%nctaid.y;  cvt.u64.u32 row_step, a;\n"
    "  mov.b32 a, %%ctaid.y;  cvt.u64.u32 row, a;\n"
    "next_row:\n"
    "  mov.b32 a, %%ctaid.x;  mov.b32 b, %%ntid.x;  mov.b32 c, %%tid.x;  mad.lo.u32 a, a, b, c;\n"
    "  mul.wide.u32 x, a, unit;\n"
    "  setp.lt.u64 more, x, width;  @!more ret;\n"
    "  and.b64 y, x, 127;  mov.b64 at, fill;  add.u64 at, at, y;\n"
    "  ld.param.%s %s, [at];\n"
    "  div.u64 z, row, rows;  mul.lo.u64 y, z, rows;  sub.u64 y, row, y;\n"
    "  mad.lo.u64 y, y, row_pitch, base;  mad.lo.u64 y, z, slice_pitch, y;\n"
    "next_unit:\n"
    "  add.u64 at, y, x;\n"
    "  st.global.%s [at], %s;\n"
    "  add.u64 x, x, x_step;  setp.lt.u64 more, x, width;  @more bra next_unit;\n"
    "  add.u64 row, row, row_step;  setp.lt.u64 more, row, all_rows;  @more bra next_row;\n"
    "  ret;\n"
    "}\n";

static cu_result fill_by_kernel(struct gpu *gpu, cu_stream stream, struct fill_parameter *fill)
{
    uint64_t rows = fill->size[1] * fill->size[2];
    uint64_t pitches =
        (fill->size[1] > 1 ? fill->row_pitch : 0) | (fill->size[2] > 1 ? fill->slice_pitch : 0);
    bool is_wide = (fill->address | fill->size[0] | pitches) % WIDE_STORE == 0;
    const char *type = is_wide ? "v4.b32" : "u8", *registers = is_wide ? "{a, b, c, d}" : "a";
    CU_TRY(code_load_once(gpu, &gpu->fill_kernels[is_wide], kernel_text, is_wide ? WIDE_STORE : 1, type,
                          registers, type, registers));
    /* A thread stores the same bytes all along a row, so its stride must be a multiple of the pattern's
     * size. Any multiple of THREADS is. */
    uint64_t blocks_per_row =
        MIN(divide_up(fill->size[0], (uint64_t)THREADS * (is_wide ? WIDE_STORE : 1) * 4), MAX_BLOCKS);
    void *parameters[] = {fill};
    return cu.launch(gpu->fill_kernels[is_wide], blocks_per_row, MIN(rows, gpu->max_grid[1]), 1, THREADS, 1,
                     1, 0, stream, parameters, NULL);
}

cu_result fill_issue(struct gpu *gpu, cu_stream stream, const struct fill_op *fill)
{
    struct copy_op region =
        region_join(&(struct copy_op){fill->to, fill->to, {fill->size[0], fill->size[1], fill->size[2]}});
    struct fill_parameter parameter = {{0},
                                       region_address(&region.to),
                                       region.to.row_pitch,
                                       region.to.slice_pitch,
                                       {region.size[0], region.size[1], region.size[2]}};
    const uint8_t *pattern = parameter.pattern;
    for (size_t at = 0; at < sizeof parameter.pattern; at += fill->pattern_size)
        memcpy(parameter.pattern + at, fill->pattern, fill->pattern_size);
    if (!region_bytes(region.size))
        return CU_SUCCESS;

    bool is_line = region.size[1] * region.size[2] == 1;
    uint32_t word = 0;
    memcpy(&word, pattern, sizeof word);
    if (is_line && (region_address(&region.to) | region.size[0]) % sizeof word == 0 &&
        !memcmp(pattern, pattern + sizeof word, sizeof parameter.pattern - sizeof word))
        return cu.set_words(region_address(&region.to), word, region.size[0] / sizeof word, stream);
    if (is_line && !memcmp(pattern, pattern + 1, sizeof parameter.pattern - 1))
        return cu.set_bytes(region_address(&region.to), pattern[0], region.size[0], stream);
    return fill_by_kernel(gpu, stream, &parameter);
}
