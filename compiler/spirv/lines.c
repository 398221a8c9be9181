/* Turns a module's debug information into LLVM's line tables, so that reports can name source lines.
 *
 * Lines come from OpLine, which producers pair with the OpenCL.DebugInfo.100 set, or from DebugLine of the
 * NonSemantic.Shader.DebugInfo sets. The text of a file comes from OpSource or DebugSource. Scopes, types and
 * variables are not translated. Debug information must not decide whether a module builds, so whatever is
 * malformed in it is skipped. */
#include "compiler/ir/portable.h"
#include "compiler/spirv/reader.h"

#include <llvm-c/DebugInfo.h>
#include <spirv/unified1/NonSemanticShaderDebugInfo100.h>
#include <string.h>

/* The sets of debug instructions give the same numbers to those that they share. */
enum {
    DEBUG_SOURCE = NonSemanticShaderDebugInfo100DebugSource,
    DEBUG_SOURCE_CONTINUED = NonSemanticShaderDebugInfo100DebugSourceContinued,
    DEBUG_LINE = NonSemanticShaderDebugInfo100DebugLine,
    DEBUG_NO_LINE = NonSemanticShaderDebugInfo100DebugNoLine,
    NOT_DEBUG = -1,
};

/* The operands of an OpExtInst start with its set and its number. */
enum { FIRST_OPERAND = 2 };

struct place {
    LLVMMetadataRef file; /* It is NULL if the place is unknown. */
    uint32_t line, column;
};

struct source_lines {
    LLVMDIBuilderRef describer;
    LLVMMetadataRef no_file;
    struct map
        definitions;    /* Maps the entity of a string, a set, a constant or a source to its instruction. */
    struct map sources; /* Maps the OpString of a file's name to the instruction that has its text. */
    struct map files;   /* Maps that OpString to the file's metadata. */
    struct place place; /* The place of the instructions that follow. */
};

/* ---- Operands ---- */

static uint32_t word_or_zero(const struct instruction *instruction, uint32_t index)
{
    return index < instruction->count ? instruction->operands[index] : 0;
}

/* Returns the instruction that defines an operand, or NULL unless that has this opcode. */
static const struct instruction *definition_of(struct reader *reader, const struct instruction *user,
                                               uint32_t index, uint32_t opcode)
{
    const struct instruction *definition =
        map_get(&reader->lines->definitions, spirv_entity(reader, word_or_zero(user, index)));
    return definition && definition->opcode == opcode ? definition : NULL;
}

/* Returns the string that starts at an operand, or "" if there is none or it has no end. */
static const char *text_at(const struct instruction *instruction, uint32_t index)
{
    if (!instruction || index >= instruction->count)
        return "";
    const char *text = (const char *)&instruction->operands[index];
    return memchr(text, 0, (instruction->count - index) * sizeof(uint32_t)) ? text : "";
}

static uint32_t constant_at(struct reader *reader, const struct instruction *user, uint32_t index)
{
    const struct instruction *constant = definition_of(reader, user, index, SpvOpConstant);
    return constant ? word_or_zero(constant, 0) : 0;
}

/* Returns the number of an instruction from a set of debug instructions, or else NOT_DEBUG. */
static int64_t debug_number(struct reader *reader, const struct instruction *instruction)
{
    static const char non_semantic[] = "NonSemantic.Shader.DebugInfo.";
    if (!instruction || instruction->opcode != SpvOpExtInst)
        return NOT_DEBUG;
    const char *set = text_at(definition_of(reader, instruction, 0, SpvOpExtInstImport), 0);
    bool is_debug = !strcmp(set, "OpenCL.DebugInfo.100") || !strncmp(set, non_semantic, strlen(non_semantic));
    return is_debug ? (int64_t)word_or_zero(instruction, 1) : NOT_DEBUG;
}

/* ---- Files ---- */

/* Returns the part of a file's text that an instruction holds. A DebugSource ends with its text, which
 * version 200 may put after the two operands of a checksum. Other producers write a checksum in place of the
 * text. */
static const char *text_part(struct reader *reader, const struct instruction *instruction)
{
    static const char checksum[] = "//__CSK_";
    if (instruction->opcode != SpvOpExtInst)
        return text_at(instruction, instruction->opcode == SpvOpSource ? 3 : 0);
    if (debug_number(reader, instruction) == DEBUG_SOURCE && instruction->count % 2)
        return "";
    const char *text = text_at(definition_of(reader, instruction, instruction->count - 1, SpvOpString), 0);
    return strncmp(text, checksum, strlen(checksum)) ? text : "";
}

/* Joins the text of an OpSource or a DebugSource and that of the instructions which continue it. */
static const char *join_text(struct reader *reader, const struct instruction *source)
{
    const struct instruction *last = reader->instructions.items + reader->instructions.count,
                             *end = source + 1;
    size_t size = strlen(text_part(reader, source));
    for (; end < last &&
           (end->opcode == SpvOpSourceContinued || debug_number(reader, end) == DEBUG_SOURCE_CONTINUED);
         end++) {
        size += strlen(text_part(reader, end));
        if (size > COMPILER_MAX_SOURCE_SIZE)
            return "";
    }
    char *text = ARENA_NEW(reader->arena, char, size + 1);
    for (char *at = text; source < end; source++)
        at = stpcpy(at, text_part(reader, source));
    return text;
}

/* Returns the file that an OpString names, or NULL. */
static LLVMMetadataRef file_named(struct reader *reader, const struct instruction *string)
{
    struct source_lines *lines = reader->lines;
    const char *name = text_at(string, 0);
    LLVMMetadataRef file = *name ? map_get(&lines->files, string) : NULL;
    if (file || !*name)
        return file;

    /* LLVM's C interface embeds a text only together with a checksum, which nothing here reads. */
    static const char checksum[] = "00000000000000000000000000000000";
    const struct instruction *source = map_get(&lines->sources, string);
    const char *text = source ? join_text(reader, source) : "";
    file = LLVMDIBuilderCreateFileWithChecksum(lines->describer, name, strlen(name), "", 0, CSK_MD5, checksum,
                                               strlen(checksum), text, strlen(text));
    map_put(&lines->files, string, file);
    return file;
}

static void note_definition(struct reader *reader, const struct instruction *instruction)
{
    uint32_t opcode = instruction->opcode;
    bool is_debug_source = debug_number(reader, instruction) == DEBUG_SOURCE;
    if (opcode == SpvOpString || opcode == SpvOpExtInstImport || opcode == SpvOpConstant || is_debug_source)
        map_put(&reader->lines->definitions, spirv_entity(reader, instruction->result), (void *)instruction);
    if (opcode != SpvOpSource && !is_debug_source)
        return;
    /* Both instructions name their file in their third word. */
    const struct instruction *name = definition_of(reader, instruction, 2, SpvOpString);
    if (name && *text_part(reader, instruction))
        map_put(&reader->lines->sources, name, (void *)instruction);
}

/* ---- Places ---- */

/* Returns whether an instruction sets or ends the place of those that follow, and if so stores the place. */
static bool read_place(struct reader *reader, const struct instruction *at, struct place *place)
{
    int64_t number = debug_number(reader, at);
    if (at->opcode == SpvOpLine) {
        *place = (struct place){file_named(reader, definition_of(reader, at, 0, SpvOpString)),
                                word_or_zero(at, 1), word_or_zero(at, 2)};
    } else if (number == DEBUG_LINE) {
        /* The operands are the source, the first and last line, and the first and last column. DPC++ gives
         * the file's name in place of its DebugSource. */
        const struct instruction *source = definition_of(reader, at, FIRST_OPERAND, SpvOpExtInst);
        const struct instruction *name =
            definition_of(reader, source ? source : at, FIRST_OPERAND, SpvOpString);
        *place = (struct place){file_named(reader, name), constant_at(reader, at, FIRST_OPERAND + 1),
                                constant_at(reader, at, FIRST_OPERAND + 3)};
    } else if (at->opcode == SpvOpNoLine || number == DEBUG_NO_LINE) {
        *place = (struct place){0};
    } else {
        return false;
    }
    return true;
}

static LLVMMetadataRef describe_function(struct reader *reader, LLVMValueRef function, struct place place)
{
    struct source_lines *lines = reader->lines;
    LLVMMetadataRef file = place.file ? place.file : lines->no_file;
    size_t length = 0;
    const char *name = LLVMGetValueName2(function, &length);
    LLVMMetadataRef type = LLVMDIBuilderCreateSubroutineType(lines->describer, file, NULL, 0, LLVMDIFlagZero);
    LLVMMetadataRef scope =
        LLVMDIBuilderCreateFunction(lines->describer, file, name, length, "", 0, file, place.line, type,
                                    false, true, place.line, LLVMDIFlagZero, true);
    LLVMSetSubprogram(function, scope);
    return scope;
}

/* Returns the scope of the current function, which is declared at its first known place. */
static LLVMMetadataRef function_scope(struct reader *reader)
{
    if (LLVMGetSubprogram(reader->function))
        return LLVMGetSubprogram(reader->function);
    struct place first = {0};
    for (const struct instruction *at = reader->at;
         at->opcode != SpvOpFunctionEnd && !(first.file && first.line); at++)
        read_place(reader, at, &first);
    return describe_function(reader, reader->function, first);
}

static bool has_lines(struct reader *reader)
{
    for (size_t i = 0; i < reader->instructions.count; i++) {
        const struct instruction *instruction = &reader->instructions.items[i];
        if (instruction->opcode == SpvOpLine || debug_number(reader, instruction) == DEBUG_LINE)
            return true;
    }
    return false;
}

void spirv_lines_start(struct reader *reader)
{
    static const char producer[] = "Weft", version_flag[] = "Debug Info Version";
    if (!options_want_lines(reader->options))
        return;
    struct source_lines *lines = reader->lines = ARENA_NEW(reader->arena, struct source_lines, 1);
    lines->definitions.arena = lines->sources.arena = lines->files.arena = reader->arena;
    for (size_t i = 0; i < reader->instructions.count; i++)
        note_definition(reader, &reader->instructions.items[i]);
    if (!has_lines(reader)) {
        reader->lines = NULL;
        return;
    }

    lines->describer = LLVMCreateDIBuilder(reader->ir);
    lines->no_file = LLVMDIBuilderCreateFile(lines->describer, "", 0, "", 0);
    LLVMMetadataRef unit_file = LLVMDIBuilderCreateFile(lines->describer, "SPIR-V", strlen("SPIR-V"), "", 0);
    LLVMDIBuilderCreateCompileUnit(lines->describer, LLVMDWARFSourceLanguageOpenCL, unit_file, producer,
                                   strlen(producer), true, "", 0, 0, "", 0, LLVMDWARFEmissionLineTablesOnly,
                                   0, false, false, "", 0, "", 0);
    LLVMValueRef version =
        LLVMConstInt(LLVMInt32TypeInContext(reader->context), LLVMDebugMetadataVersion(), false);
    LLVMAddModuleFlag(reader->ir, LLVMModuleFlagBehaviorWarning, version_flag, strlen(version_flag),
                      LLVMValueAsMetadata(version));
}

void spirv_lines_follow(struct reader *reader)
{
    struct source_lines *lines = reader->lines;
    if (!lines)
        return;
    /* A place ends with its block, but one that is set just before a label holds in the new block. */
    if (reader->at->opcode == SpvOpLabel && !read_place(reader, reader->at - 1, &lines->place))
        lines->place = (struct place){0};
    read_place(reader, reader->at, &lines->place);
    if (reader->at->opcode == SpvOpFunctionEnd || LLVMIsDeclaration(reader->function)) {
        LLVMSetCurrentDebugLocation2(reader->builder, NULL);
        return;
    }

    struct place place = lines->place.file ? lines->place : (struct place){0};
    LLVMMetadataRef scope = function_scope(reader);
    if (place.file && place.file != LLVMDIScopeGetFile(scope))
        scope = LLVMDIBuilderCreateLexicalBlockFile(lines->describer, scope, place.file, 0);
    LLVMSetCurrentDebugLocation2(
        reader->builder,
        LLVMDIBuilderCreateDebugLocation(reader->context, place.line, place.column, scope, NULL));
}

/* LLVM requires a location on each call between functions with debug information. The kernels, which the
 * reader adds, therefore get a scope without a file. */
static void complete_function(struct reader *reader, LLVMValueRef function)
{
    LLVMMetadataRef scope = LLVMGetSubprogram(function);
    LLVMMetadataRef nowhere = LLVMDIBuilderCreateDebugLocation(
        reader->context, 0, 0, scope ? scope : describe_function(reader, function, (struct place){0}), NULL);
    FOR_EACH_BLOCK (block, function)
        FOR_EACH_INSTRUCTION (instruction, block)
            if (LLVMIsACallInst(instruction) && !LLVMInstructionGetDebugLoc(instruction))
                LLVMInstructionSetDebugLoc(instruction, nowhere);
}

void spirv_lines_finish(struct reader *reader)
{
    if (!reader->lines)
        return;
    FOR_EACH_FUNCTION (function, reader->ir)
        if (LLVMGetSubprogram(function) || LLVMGetFunctionCallConv(function) == PORTABLE_KERNEL_CONVENTION)
            complete_function(reader, function);
    LLVMDIBuilderFinalize(reader->lines->describer);
    LLVMDisposeDIBuilder(reader->lines->describer);
}
