/* Lowers a module: first what comes before its functions, then their declarations, kernels and bodies. */
#include "compiler/spirv/reader.h"
#include "compiler/spirv/spirv.h"

#include <llvm-c/Analysis.h>

#define FOR_EACH_OF(reader, wanted)                                                                  \
    for ((reader)->at = (reader)->instructions.items;                                                \
         (reader)->at < (reader)->instructions.items + (reader)->instructions.count; (reader)->at++) \
        if ((reader)->at->opcode == (wanted))

/* Functions are shared by kernels, those of other modules too, so one objection counts for all. */
static void note_entry_points(struct reader *reader)
{
    FOR_EACH_OF (reader, SpvOpEntryPoint) {
        spirv_entity(reader, spirv_word(reader, 1))->is_kernel = true;
        reader->may_contract = true;
    }
    FOR_EACH_OF (reader, SpvOpExecutionMode)
        reader->may_contract &= spirv_word(reader, 1) != SpvExecutionModeContractionOff;
}

/* Constant operations are lowered like any other, into a function that must stay empty. */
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
        if (!spirv_read_annotation(reader) && !spirv_read_type(reader) && !spirv_read_constant(reader))
            spirv_fail(reader, "this instruction is not supported outside a function");
        spirv_require(reader, !LLVMGetFirstInstruction(block),
                      "its value is not known until the kernel runs");
    }
    reader->function = NULL;
    LLVMClearInsertionPosition(reader->builder);
    LLVMDeleteFunction(scratch);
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
    FOR_EACH_OF (reader, SpvOpFunction)
        spirv_declare_function(reader);
    FOR_EACH_OF (reader, SpvOpEntryPoint)
        spirv_read_kernel(reader);
    FOR_EACH_OF (reader, SpvOpFunction)
        spirv_read_function(reader);
    return true;
}

/* Lowering leaves to LLVM the rules about the shape of functions, such as dominance. */
static bool verify(LLVMModuleRef ir, struct bytes *log)
{
    char *message = NULL;
    bool is_broken = LLVMVerifyModule(ir, LLVMReturnStatusAction, &message);
    if (is_broken)
        bytes_print(log, "error: the SPIR-V module is not valid: %.1000s\n", message);
    LLVMDisposeMessage(message);
    return !is_broken;
}

/* Needs no validator: it checks for itself all that it relies on. */
static LLVMModuleRef lower(struct compile_thread *thread, const struct compiler_target *target,
                           const struct compiler_input *input, const struct options *options)
{
    struct reader reader = {.arena = &thread->arena,
                            .target = target,
                            .input = input,
                            .options = options,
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
    bool is_read = read_module(&reader);
    LLVMDisposeBuilder(reader.builder);
    return is_read && verify(reader.ir, thread->log) ? reader.ir : NULL;
}

/* Lowering comes first: it names what is not supported, where the validator would call it invalid. */
LLVMModuleRef spirv_compile(struct compile_thread *thread, const struct compiler_target *target,
                            const struct compiler_input *input, const struct options *options)
{
    LLVMModuleRef ir = lower(thread, target, input, options);
    return ir && spirv_validate(input->text, input->size, thread->log) ? ir : NULL;
}
