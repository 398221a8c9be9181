/* The portable IR: what the front ends produce, what program binaries hold, and what every target starts
 * from.
 *
 * It is LLVM IR for the nvptx64 triple, whichever device it is for. With that triple Clang keeps OpenCL's
 * address spaces apart and passes vectors and structures as they are written, with no C calling convention
 * applied. Saved binaries hold everything that is named here, so none of it may change.
 *
 * Pointers have 64 bits and memory is little-endian. Private and generic pointers share address space 0, so a
 * target with no generic pointers must infer their spaces or tag them.
 *
 * compiler/builtins/CMakeLists.txt reads PORTABLE_TRIPLE from this file. */
#pragma once

#define PORTABLE_TRIPLE "nvptx64-unknown-unknown"
#define PORTABLE_DATA_LAYOUT "e-p6:32:32-i64:64-i128:128-i256:256-v16:16-v32:32-n16:32:64"

/* The calling convention that marks a function as a kernel, until executable_finish. */
#define PORTABLE_KERNEL_CONVENTION LLVMPTXKernelCallConv

/* The metadata of a kernel that assumes nothing about the size of its sub-groups, unless it requires one. */
#define PORTABLE_ANY_SUB_GROUP_SIZE "any_sub_group_size"

enum address_space { SPACE_GENERIC = 0, SPACE_GLOBAL = 1, SPACE_LOCAL = 3, SPACE_CONSTANT = 4 };

/* The names of the synchronisation scopes of atomics and fences. */
#define PORTABLE_SCOPE_GROUP "block"
#define PORTABLE_SCOPE_DEVICE "device"
#define PORTABLE_SCOPE_SYSTEM ""

/* The triple brings intrinsics and macros of its own, which only its native target can honour. The others
 * refuse the intrinsics and pass these arguments to Clang. */
#define PORTABLE_TRIPLE_INTRINSIC_PREFIX "llvm.nvvm."
#define PORTABLE_UNDEFINE_TRIPLE_MACROS "-U__NVPTX__", "-U__PTX__"
