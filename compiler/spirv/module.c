/* Translates a whole SPIR-V module, in this order: the instructions before the first function, the
 * declarations of the functions, the kernels, and the bodies of the functions. */
#include "compiler/spirv/reader.h"
#include "compiler/spirv/spirv.h"

#include <llvm-c/Analysis.h>

#define FOR_EACH_OF(reader, wanted)                                                                  \
    for ((reader)->at = (reader)->instructions.items;                                                \
         (reader)->at < (reader)->instructions.items + (reader)->instructions.count; (reader)->at++) \
        if ((reader)->at->opcode == (wanted))

/* Marks the entry points, and decides whether operations may be contracted. Kernels share functions, also
 * with other modules, so contraction needs at least one kernel and none with ContractionOff. */
static void note_entry_points(struct reader *reader)
{
    FOR_EACH_OF (reader, SpvOpEntryPoint) {
        spirv_entity(reader, spirv_word(reader, 1))->is_kernel = true;
        reader->may_contract = true;
    }
    FOR_EACH_OF (reader, SpvOpExecutionMode)
        reader->may_contract &= spirv_word(reader, 1) != SpvExecutionModeContractionOff;
}

/* Translates the instructions before the first function. OpSpecConstantOp needs a builder, so a scratch
 * function is provided. An instruction that appears in it shows that an operation did not fold. */
static void read_globals(struct reader *reader)
{
    LLVMValueRef scratch =
        LLVMAddFunction(reader->ir, "", LLVMFunctionType(reader->void_type->ir, NULL, 0, false));
    LLVMBasicBlockRef block = LLVMAppendBasicBlockInContext(reader->context, scratch, "");
    LLVMPositionBuilderAtEnd(reader->builder, block);
    reader->function = scratch;

    const struct instruction *end = reader->instructions.items + reader->instructions.count;
    for (reader->at = reader->instructions.items; reader->at < end && reader->at->opcode != SpvOpFunction;
         reader->at++) {
        if (!spirv_read_annotation(reader) && !spirv_read_type(reader) && !spirv_read_matrix(reader) &&
            !spirv_read_constant(reader))
            spirv_fail(reader, "this instruction is not supported outside a function");
        spirv_require(reader, !LLVMGetFirstInstruction(block),
                      "its value is not known until the kernel runs");
    }
    reader->function = NULL;
    LLVMClearInsertionPosition(reader->builder);
    LLVMDeleteFunction(scratch);
}

/* Translates the instructions from the first function on. Only debug information may lie between
 * functions. */
static void read_functions(struct reader *reader, const struct instruction *first)
{
    const struct instruction *end = reader->instructions.items + reader->instructions.count;
    for (reader->at = first; reader->at < end; reader->at++) {
        uint32_t opcode = reader->at->opcode;
        if (opcode == SpvOpFunction)
            spirv_read_function(reader);
        else if (opcode != SpvOpLine && opcode != SpvOpNoLine &&
                 !(opcode == SpvOpExtInst && spirv_read_annotation(reader)))
            spirv_fail(reader, "it cannot come between functions");
    }
}

static bool read_module(struct reader *reader)
{
    if (setjmp(reader->failure))
        return false;
    reader->void_type = spirv_number_type(reader, TYPE_VOID, 0);
    reader->boolean = spirv_number_type(reader, TYPE_BOOL, 1);
    reader->i32 = spirv_number_type(reader, TYPE_INTEGER, 32);
    reader->i64 = spirv_number_type(reader, TYPE_INTEGER, 64);

    note_entry_points(reader);
    read_globals(reader);
    const struct instruction *first_function = reader->at;
    FOR_EACH_OF (reader, SpvOpFunction)
        spirv_declare_function(reader);
    FOR_EACH_OF (reader, SpvOpEntryPoint)
        spirv_read_kernel(reader);
    read_functions(reader, first_function);
    return true;
}

/* Runs LLVM's verifier, which checks the rules of control flow, such as dominance, that the reader does
 * not. */
static bool verify(LLVMModuleRef ir, struct bytes *log)
{
    char *message = NULL;
    bool is_broken = LLVMVerifyModule(ir, LLVMReturnStatusAction, &message);
    if (is_broken)
        bytes_print(log, "error: the SPIR-V module is not valid: %.1000s\n", message);
    LLVMDisposeMessage(message);
    return !is_broken;
}

LLVMModuleRef spirv_compile(struct compile_thread *thread, const struct compiler_target *target,
                            const struct compiler_input *input, const struct options *options)
{
    struct reader reader = {.arena = &thread->arena,
                            .target = target,
                            .input = input,
                            .options = options,
                            .support = compiler_spirv_support(target),
                            .log = thread->log,
                            .entities.arena = &thread->arena,
                            .context = thread->context};
    if (!spirv_parse(&thread->arena, input->text, input->size, &reader.instructions, thread->log))
        return NULL;
    reader.ir = LLVMModuleCreateWithNameInContext("program", thread->context);
    LLVMSetTarget(reader.ir, PORTABLE_TRIPLE);
    LLVMSetDataLayout(reader.ir, PORTABLE_DATA_LAYOUT);
    reader.layout = LLVMGetModuleDataLayout(reader.ir);
    reader.builder = LLVMCreateBuilderInContext(thread->context);
    spirv_lines_start(&reader);
    bool is_read = read_module(&reader);
    spirv_lines_finish(&reader);
    LLVMDisposeBuilder(reader.builder);
    return is_read && verify(reader.ir, thread->log) ? reader.ir : NULL;
}
