/* Moves the module's tables and strings to the constant data, which the back end copies to device memory. A
 * constant pointer may point there or into a buffer, so both need device addresses.
 *
 *     load i32, ptr addrspace(4) @table    =>    load i32, ptr addrspace(4) (address of the data + offset) */
#include "compiler/ir/llvm_ext.h"
#include "compiler/targets/vulkan/vulkan.h"

#include <string.h>

struct placement {
    struct vulkan *vulkan;
    struct map offsets; /* from a variable to its offset plus one */
};

static uint64_t offset_of(const struct placement *placement, LLVMValueRef variable)
{
    return (uintptr_t)map_get(&placement->offsets, variable) - 1;
}

static void write_scalar(const struct placement *placement, uint64_t offset, LLVMValueRef constant)
{
    struct vulkan *vulkan = placement->vulkan;
    unsigned bits = LLVMSizeOfTypeInBits(vulkan->layout, LLVMTypeOf(constant));
    if (kind_of(constant) != LLVMPointerTypeKind)
        constant = LLVMConstBitCast(constant, vulkan_integer_type(vulkan, bits));
    for (unsigned done = 0; done < bits; done += 64) {
        LLVMValueRef part = constant, variable = NULL;
        if (bits > 64)
            part = LLVMConstTrunc(LLVMBuildLShr(vulkan->builder, part, constant_like(part, done), ""),
                                  vulkan->i64);
        uint64_t value = vulkan_evaluate(vulkan, part, &variable);
        if (variable) {
            value += offset_of(placement, variable);
            ARRAY_PUSH(vulkan->arena, vulkan->constants.addresses, offset);
        }
        memcpy(vulkan->constants.data + offset + done / 8, &value, divide_up(MIN(bits - done, 64), 8));
    }
}

static void write_constant(const struct placement *placement, uint64_t offset, LLVMValueRef constant)
{
    LLVMTargetDataRef layout = placement->vulkan->layout;
    LLVMTypeRef type = LLVMTypeOf(constant);
    LLVMTypeKind kind = kind_of(constant);
    if (LLVMIsNull(constant) || LLVMIsUndef(constant))
        return;
    if (LLVMIsAConstantDataSequential(constant)) {
        size_t size = 0;
        const char *data = LLVMGetRawDataValues(constant, &size);
        memcpy(placement->vulkan->constants.data + offset, data, size);
    } else if (kind == LLVMStructTypeKind || kind == LLVMArrayTypeKind ||
               (kind == LLVMVectorTypeKind && LLVMGetElementType(type) != placement->vulkan->i1)) {
        for (int i = 0; i < LLVMGetNumOperands(constant); i++) {
            uint64_t distance = kind == LLVMStructTypeKind
                                    ? LLVMOffsetOfElement(layout, type, i)
                                    : i * LLVMABISizeOfType(layout, LLVMGetElementType(type));
            write_constant(placement, offset + distance, LLVMGetOperand(constant, i));
        }
    } else {
        write_scalar(placement, offset, constant);
    }
}

static void replace_uses(const struct placement *placement, LLVMValueRef variable)
{
    struct vulkan *vulkan = placement->vulkan;
    struct map addresses = {.arena = vulkan->arena};
    llvm_ext_expand_constant_users(variable);
    value_list users = {0};
    FOR_EACH_USE (use, variable)
        if (LLVMIsAInstruction(LLVMGetUser(use)))
            ARRAY_PUSH(vulkan->arena, users, LLVMGetUser(use));

    for (size_t i = 0; i < users.count; i++) {
        LLVMValueRef user = users.items[i], function = function_of(user),
                     address = map_get(&addresses, function);
        if (!address) {
            LLVMPositionBuilderBefore(vulkan->builder, ir_body_start(function));
            address = LLVMBuildIntToPtr(vulkan->builder, vulkan_pushed_address(vulkan, 0),
                                        vulkan_pointer_type(vulkan, SPACE_CONSTANT), "");
            address = vulkan_advance(vulkan, address, vulkan_u64(vulkan, offset_of(placement, variable)));
            address = LLVMBuildPointerCast(vulkan->builder, address, LLVMTypeOf(variable), "");
            map_put(&addresses, function, address);
        }
        for (int j = 0; j < LLVMGetNumOperands(user); j++)
            if (LLVMGetOperand(user, j) == variable)
                LLVMSetOperand(user, j, address);
    }
}

static bool is_table(LLVMValueRef variable)
{
    return ir_space_of(variable) != SPACE_LOCAL && !LLVMIsDeclaration(variable);
}

void vulkan_place_constants(struct vulkan *vulkan)
{
    LLVMModuleRef ir = vulkan->job->ir;
    struct placement placement = {vulkan, .offsets.arena = vulkan->arena};
    uint64_t size = 0;
    FOR_EACH_VARIABLE (variable, ir) {
        if (!is_table(variable))
            continue;
        size = round_up(size, MAX(LLVMGetAlignment(variable), WIDEST_ACCESS));
        map_put(&placement.offsets, variable, (void *)(uintptr_t)(size + 1));
        size += MAX(LLVMABISizeOfType(vulkan->layout, LLVMGlobalGetValueType(variable)), 1);
    }
    if (size > INT32_MAX) {
        vulkan_refuse(vulkan, "has more than 2 GiB of constant variables");
        return;
    }
    vulkan->facts->constants_size = round_up(size, WIDEST_ACCESS);
    vulkan->constants.data = ARENA_NEW(vulkan->arena, char, vulkan->facts->constants_size + 1);
    FOR_EACH_VARIABLE (variable, ir)
        if (is_table(variable)) {
            write_constant(&placement, offset_of(&placement, variable), LLVMGetInitializer(variable));
            replace_uses(&placement, variable);
        }
}
