/* Works around two faults of NVIDIA's assembler, ptxas 13.0, by rewriting lines of the PTX text.
 *
 * A store may take the low bits of a wider register, but if a floating-point instruction wrote that
 * register, the assembler converts its value instead. So the bits are first moved to a register of their
 * own.
 *
 *     add.rn.f32 %r2, %r1, %r1;  st.global.b16 [%rd1], %r2;
 * becomes
 *     add.rn.f32 %r2, %r1, %r1;  { .reg .b32 low0; cvt.u16.u32 low0, %r2;  st.global.b16 [%rd1], low0; }
 *
 * Where only half of an operation on two shorts is used, the assembler takes the wrong half of a constant.
 * So add.s16x2 and its like become two operations. */
#include "compiler/targets/nvptx/nvptx.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Returns the width of the integer register that `name` starts with, going by LLVM's names, or 0 for
 * anything else. */
static unsigned register_bits(const char *name)
{
    if (strncmp(name, "%r", 2) != 0)
        return 0;
    if (name[2] == 's')
        return 16;
    if (name[2] == 'd')
        return 64;
    return name[2] >= '0' && name[2] <= '9' ? 32 : 0;
}

/* Where the values of a store begin and how many bits each gets, or NULL if the line is anything but one
 * store. */
static const char *parse_store(const char *line, const char *end, unsigned *bits)
{
    const char *values = memmem(line, end - line, "], ", 3);
    if (strncmp(line, "\tst.", 4) != 0 || !values || memchr(line, ';', end - line) != end - 1)
        return NULL;
    const char *type = memrchr(line, '.', 1 + strcspn(line + 1, " \t"));
    *bits = strchr("bus", type[1]) ? strtoul(type + 2, NULL, 10) : 0;
    return *bits ? values + 3 : NULL;
}

/* Copies a line. If it stores registers that are wider than its type, they are truncated first. */
static void narrow_store(const char *line, const char *end, struct bytes *text)
{
    unsigned bits = 0, count = 0;
    const char *values = parse_store(line, end, &bits);
    for (const char *at = values; at && at < end; at++)
        if (register_bits(at) > bits) {
            bytes_print(text, "%s .reg .b%u low%u; cvt.u%u.u%u low%u, %.*s;", count ? "" : "\t{",
                        register_bits(at), count, bits, register_bits(at), count, (int)strcspn(at, ",};"),
                        at);
            count++;
        }
    if (!count) {
        bytes_append(text, line, end - line);
        return;
    }
    bytes_append(text, line, values - line);
    count = 0;
    for (const char *at = values; at < end;)
        if (register_bits(at) > bits) {
            bytes_print(text, "low%u", count++);
            at += strcspn(at, ",};");
        } else {
            bytes_append(text, at++, 1);
        }
    bytes_print(text, " }");
}

/* Writes an operation on two packed shorts as two operations. Returns false, having written nothing, for
 * any other line. */
static bool split_pair(const char *line, const char *end, struct bytes *text)
{
    char copy[128] = "", name[4], sign[2], result[16], a[16], b[16];
    int length = 0;
    memcpy(copy, line, MIN((size_t)(end - line), sizeof copy - 1));
    sscanf(copy, " %3[a-z].%1[su]16x2 %15[%r0-9], %15[%r0-9], %15[%r0-9];%n", name, sign, result, a, b,
           &length);
    if (!length || length != end - line)
        return false;
    bytes_print(text, "\t{ .reg .b16 a<2>, b<2>; mov.b32 {a0, a1}, %s; mov.b32 {b0, b1}, %s;", a, b);
    for (int i = 0; i < 2; i++)
        bytes_print(text, " %s.%s16 a%d, a%d, b%d;", name, sign, i, i, i);
    bytes_print(text, " mov.b32 %s, {a0, a1}; }", result);
    return true;
}

void nvptx_patch_ptx(struct bytes *ptx)
{
    struct bytes text = {.failed = ptx->failed};
    for (const char *line = bytes_text(ptx); *line;) {
        const char *end = strchrnul(line, '\n');
        if (!split_pair(line, end, &text))
            narrow_store(line, end, &text);
        bytes_append(&text, "\n", 1);
        line = *end ? end + 1 : end;
    }
    bytes_free(ptx);
    *ptx = text;
}
