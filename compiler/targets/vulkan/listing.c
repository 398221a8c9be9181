/* Shows a kernel's final code: as text for `weft explain`, and as the file NAME.spv for WEFT_DUMP. */
#include "base/file.h"
#include "base/log.h"
#include "compiler/explanation.h"
#include "compiler/spirv/grammar.h"
#include "compiler/targets/vulkan/vulkan.h"

#include <string.h>

enum { HEADER_WORDS = 5 };

/* Returns the kinds of an instruction's operands after its type and result: 'i' for an id, 'n' for a number,
 * 's' for a string, 'c' for a capability and 'm' for an execution mode. The last kind repeats. */
static const char *operand_kinds(SpvOp opcode)
{
    switch (opcode) {
    case SpvOpCapability:       return "c";
    case SpvOpExtension:
    case SpvOpExtInstImport:    return "s";
    case SpvOpEntryPoint:       return "nisi";
    case SpvOpExecutionMode:    return "imn";
    case SpvOpMemoryModel:
    case SpvOpTypeInt:
    case SpvOpTypeFloat:
    case SpvOpConstant:
    case SpvOpSpecConstant:
    case SpvOpVariable:         return "n";
    case SpvOpTypePointer:
    case SpvOpSpecConstantOp:
    case SpvOpFunction:         return "ni";
    case SpvOpDecorate:
    case SpvOpMemberDecorate:
    case SpvOpTypeVector:
    case SpvOpCompositeExtract:
    case SpvOpSelectionMerge:
    case SpvOpLoad:             return "in";
    case SpvOpStore:
    case SpvOpLoopMerge:
    case SpvOpSDot:
    case SpvOpUDot:
    case SpvOpSUDot:            return "iin";
    case SpvOpExtInst:          return "ini";
    default:                    return "i";
    }
}

static void print_name(struct bytes *text, const char *prefix, const char *name, uint32_t number)
{
    if (name)
        bytes_print(text, "%s%s", prefix, name);
    else
        bytes_print(text, "%s%u", prefix, number);
}

static void print_instruction(struct bytes *text, const uint32_t *words)
{
    SpvOp opcode = words[0] & SpvOpCodeMask;
    enum instruction_form form =
        (unsigned)opcode == OP_FMA ? FORM_TYPE_AND_RESULT : spirv_instruction_form(opcode);
    const uint32_t *next = words + 1 + form, *end = words + (words[0] >> SpvWordCountShift);
    if (form != FORM_NO_RESULT)
        bytes_print(text, "%%%u = ", words[form]);
    print_name(text, "Op", (unsigned)opcode == OP_FMA ? "FmaKHR" : spirv_opcode_name(opcode), opcode);
    if (form == FORM_TYPE_AND_RESULT)
        bytes_print(text, " %%%u", words[1]);
    for (const char *kind = operand_kinds(opcode); next < end; next++, kind += kind[1] != 0) {
        if (*kind == 's') {
            bytes_print(text, " \"%s\"", (const char *)next);
            next += strlen((const char *)next) / sizeof *next;
        } else {
            print_name(text, *kind == 'i' ? " %" : " ",
                       *kind == 'c'   ? spirv_capability_name(*next)
                       : *kind == 'm' ? spirv_execution_mode_name(*next)
                                      : NULL,
                       *next);
        }
    }
    bytes_print(text, "\n");
}

static void dump(const struct vulkan *vulkan, const char *folder)
{
    char *name = arena_print(vulkan->arena, "%s", vulkan->job->kernel->name);
    for (char *slash; (slash = strchr(name, '/'));)
        *slash = '_';
    const char *path = arena_print(vulkan->arena, "%s/%s.spv", folder, name);
    if (!file_replace(path, vulkan->job->code->image.data, vulkan->facts->module_size))
        log_print(LOG_ERROR, "cannot write %s", path);
}

void vulkan_show_code(const struct vulkan *vulkan)
{
    struct job *job = vulkan->job;
    if (*settings()->dump_folder)
        dump(vulkan, settings()->dump_folder);
    if (!job->explanation)
        return;

    char *ir = LLVMPrintModuleToString(job->ir);
    bytes_print(&job->explanation->ir, "%s", ir);
    LLVMDisposeMessage(ir);
    const uint32_t *words = (const uint32_t *)job->code->image.data;
    for (size_t i = HEADER_WORDS; i < vulkan->facts->module_size / sizeof *words;
         i += words[i] >> SpvWordCountShift)
        print_instruction(&job->explanation->assembly, words + i);
}
