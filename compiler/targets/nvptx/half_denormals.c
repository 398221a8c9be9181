/* Keeps subnormal halves under -cl-denorms-are-zero, which is only about floats and doubles. LLVM gives the
 * instructions on halves the mode of floats, so this edits the PTX text. Inline assembly stays as it is.
 *
 *     add.rn.ftz.f16 %rs3, %rs1, %rs2;    =>    add.rn.f16 %rs3, %rs1, %rs2; */
#include "compiler/targets/nvptx/nvptx.h"

#include <string.h>

static char *find(char *start, size_t length, const char *text)
{
    return memmem(start, length, text, strlen(text));
}

/* The rest of the opcode moves left, and spaces fill the gap after it. */
void nvptx_keep_half_denormals(struct bytes *ptx)
{
    static const char flush[] = ".ftz";
    bool is_inline = false;
    for (char *line = ptx->data, *end = line; line && *end; line = end + 1) {
        end = strchrnul(line, '\n');
        if (find(line, end - line, " inline asm"))
            is_inline = find(line, end - line, "// begin");
        char *opcode = line + strspn(line, " \t");
        size_t length = strcspn(opcode, " \t\n");
        char *modifier = find(opcode, length, flush);
        if (is_inline || !modifier || !find(opcode, length, ".f16"))
            continue;
        length -= strlen(flush);
        memmove(modifier, modifier + strlen(flush), opcode + length - modifier);
        memset(opcode + length, ' ', strlen(flush));
    }
}
