/* Lists the ordinary types, instructions and intrinsics. An omission here is safe: it only makes a build
 * slower. */
#include "compiler/executable/unusual.h"

#include "compiler/builtins/library.h"
#include "compiler/ir/ir.h"

static const char *const ordinary_intrinsics[] = {
    "llvm.abs.",        "llvm.assume",      "llvm.bitreverse.", "llvm.bswap.",    "llvm.ctlz.",
    "llvm.ctpop.",      "llvm.cttz.",       "llvm.expect.",     "llvm.fabs.",     "llvm.fma.",
    "llvm.fmuladd.",    "llvm.fptosi.sat.", "llvm.fptoui.sat.", "llvm.fshl.",     "llvm.fshr.",
    "llvm.invariant.",  "llvm.lifetime.",   "llvm.memcpy.p",    "llvm.memmove.",  "llvm.memset.p",
    "llvm.smax.",       "llvm.smin.",       "llvm.umax.",       "llvm.umin.",     "llvm.vector.reduce.",
    "llvm.is.fpclass.", "llvm.sadd.sat.",   "llvm.ssub.sat.",   "llvm.uadd.sat.", "llvm.usub.sat."};

static bool is_unusual_function(LLVMValueRef function)
{
    if (!LLVMIsDeclaration(function))
        return LLVMIsFunctionVarArg(LLVMGlobalGetValueType(function)) ||
               ir_has_attribute(function, LLVMAttributeFunctionIndex, "naked");
    for (size_t i = 0; i < COUNT_OF(ordinary_intrinsics); i++)
        if (ir_name_starts(function, ordinary_intrinsics[i]))
            return false;
    return LLVMGetIntrinsicID(function) ||
           (ir_name_starts(function, "__weft_") && !library_defines(ir_name(function)));
}

static LLVMTypeRef scalar_type_of(LLVMValueRef value)
{
    LLVMTypeRef type = LLVMTypeOf(value);
    return LLVMGetTypeKind(type) == LLVMVectorTypeKind ? LLVMGetElementType(type) : type;
}

static bool is_wider_than_long(LLVMValueRef value)
{
    LLVMTypeRef type = scalar_type_of(value);
    return LLVMGetTypeKind(type) == LLVMIntegerTypeKind && LLVMGetIntTypeWidth(type) > 64;
}

static bool has_unusual_type(LLVMValueRef value)
{
    LLVMTypeRef type = scalar_type_of(value);
    switch (LLVMGetTypeKind(type)) {
    case LLVMVoidTypeKind:
    case LLVMHalfTypeKind:
    case LLVMFloatTypeKind:
    case LLVMDoubleTypeKind:
    case LLVMIntegerTypeKind:
    case LLVMStructTypeKind:
    case LLVMArrayTypeKind:   return false;
    case LLVMPointerTypeKind: break;
    default:                  return true;
    }
    unsigned space = LLVMGetPointerAddressSpace(type);
    return space != SPACE_GENERIC && space != SPACE_GLOBAL && space != SPACE_LOCAL && space != SPACE_CONSTANT;
}

static bool is_unusual_instruction(LLVMValueRef instruction)
{
    switch (LLVMGetInstructionOpcode(instruction)) {
    case LLVMAtomicRMW:
    case LLVMAtomicCmpXchg:
    case LLVMFence:
    case LLVMVAArg:         return true;
    case LLVMLoad:
    case LLVMStore:         return LLVMGetOrdering(instruction) != LLVMAtomicOrderingNotAtomic;
    case LLVMSIToFP:
    case LLVMUIToFP:        return is_wider_than_long(LLVMGetOperand(instruction, 0));
    case LLVMFPToSI:
    case LLVMFPToUI:        return is_wider_than_long(instruction);
    case LLVMCall:          return is_wider_than_long(instruction) && LLVMIsAIntrinsicInst(instruction);
    default:                return false;
    }
}

bool is_unusual(LLVMValueRef value)
{
    if (LLVMIsAFunction(value))
        return is_unusual_function(value);
    return has_unusual_type(value) || (LLVMIsAInstruction(value) && is_unusual_instruction(value));
}
