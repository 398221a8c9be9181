/* Tells LLVM what is known of the pointer arguments: their alignment, which lets it merge accesses into wide
 * ones, and which memory the launch never changes, which lets it use the read-only path (ld.global.nc).
 *
 *     %a = load ptr addrspace(1), ptr %slot;  %x = load float, ptr addrspace(1) %a
 * becomes
 *     %a = load ptr addrspace(1), ptr %slot, !align 16
 *     %x = load float, ptr addrspace(1) %a, !invariant.load */
#include "base/map.h"
#include "compiler/targets/nvptx/nvptx.h"

/* Pointers that derive from some roots. */
struct family {
    struct map members;
    ARRAY(LLVMValueRef) list;
};

static void add(struct family *family, LLVMValueRef pointer)
{
    if (map_get(&family->members, pointer))
        return;
    map_put(&family->members, pointer, pointer);
    ARRAY_PUSH(family->members.arena, family->list, pointer);
}

static bool derives_pointer(LLVMValueRef user)
{
    return LLVMIsAGetElementPtrInst(user) || LLVMIsAAddrSpaceCastInst(user) || LLVMIsAPHINode(user) ||
           LLVMIsASelectInst(user);
}

static bool is_plain_load(LLVMValueRef user)
{
    return LLVMIsALoadInst(user) && !LLVMGetVolatile(user) && !LLVMIsAtomic(user);
}

/* Completes the family, and returns whether nothing is done with it but reading. */
static bool is_only_read(struct family *family)
{
    for (size_t i = 0; i < family->list.count; i++) {
        LLVMValueRef pointer = family->list.items[i];
        FOR_EACH_USE (use, pointer) {
            LLVMValueRef user = LLVMGetUser(use);
            if (derives_pointer(user))
                add(family, user);
            else if (!is_plain_load(user) && !LLVMIsAICmpInst(user) &&
                     !(LLVMIsAMemCpyInst(user) && LLVMGetOperand(user, 0) != pointer))
                return false;
        }
    }
    return true;
}

static bool joins_stranger(const struct family *family, LLVMValueRef pointer)
{
    if (!LLVMIsAPHINode(pointer) && !LLVMIsASelectInst(pointer))
        return false;
    for (int i = LLVMIsASelectInst(pointer) ? 1 : 0; i < LLVMGetNumOperands(pointer); i++)
        if (!map_get(&family->members, LLVMGetOperand(pointer, i)))
            return true;
    return false;
}

static void set_metadata(LLVMValueRef instruction, const char *kind, LLVMValueRef value)
{
    LLVMContextRef context = LLVMGetValueContext(instruction);
    LLVMMetadataRef operand = value ? LLVMValueAsMetadata(value) : NULL;
    LLVMSetMetadata(instruction, ir_metadata_kind(instruction, kind),
                    LLVMMetadataAsValue(context, LLVMMDNodeInContext2(context, &operand, value ? 1 : 0)));
}

static void mark_if_unchanging(struct family *family)
{
    if (!is_only_read(family))
        return;
    for (size_t i = 0; i < family->list.count; i++)
        if (joins_stranger(family, family->list.items[i]))
            return;
    for (size_t i = 0; i < family->list.count; i++)
        FOR_EACH_USE (use, family->list.items[i])
            if (LLVMIsALoadInst(LLVMGetUser(use)))
                set_metadata(LLVMGetUser(use), "invariant.load", NULL);
}

static void describe_argument(struct nvptx *gpu, const struct family *loads, uint32_t index)
{
    const struct specialization *variant = gpu->job->specialization;
    const struct argument_description *argument = &gpu->job->kernel->arguments[index];
    bool is_buffer = argument->kind == ARGUMENT_GLOBAL || argument->kind == ARGUMENT_CONSTANT;
    struct family family = {.members.arena = &gpu->job->arena};
    for (size_t i = 0; is_buffer && i < loads->list.count; i++) {
        uint64_t offset = 0;
        LLVMValueRef load = loads->list.items[i];
        if (!nvptx_block_offset(gpu, load, &offset) || offset != argument->offset)
            continue;
        add(&family, load);
        if (variant->aligned_pointers)
            set_metadata(load, "align", LLVMConstInt(gpu->i64, SPECIALIZATION_POINTER_ALIGNMENT, false));
    }
    if (index < 64 && variant->exclusive_arguments >> index & 1)
        mark_if_unchanging(&family);
}

void nvptx_describe_pointers(struct nvptx *gpu)
{
    struct family loads = {.members.arena = &gpu->job->arena};
    uint64_t offset = 0;
    FOR_EACH_BLOCK (block, gpu->item)
        FOR_EACH_INSTRUCTION (instruction, block)
            if (LLVMGetTypeKind(LLVMTypeOf(instruction)) == LLVMPointerTypeKind &&
                nvptx_block_offset(gpu, instruction, &offset))
                add(&loads, instruction);
    for (uint32_t i = 0; i < gpu->job->kernel->argument_count; i++)
        describe_argument(gpu, &loads, i);
}
