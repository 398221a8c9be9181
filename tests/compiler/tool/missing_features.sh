#!/bin/bash
# Checks that a program which needs what its target lacks fails to build with a message, and that the same
# program builds for a target that has it: missing_features.sh WEFT-COMPILE
set -euo pipefail
compiler=("${TEST_EMULATOR:-env}" "$1")
folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT
export WEFT_CACHE_SIZE=0 WEFT_VERIFY=1

# Each of these two functions writes a program, and sets `file` to its path.
source_kernel() {
    file=$folder/k.cl
    printf '%s\nkernel void k(global float *p, global half *h) { %s }\n' "${2:-}" "$1" >"$file"
}

# The arguments are the capabilities, the width of %real, and instructions on the %real value %x.
spirv_kernel() {
    file=$folder/k.spv
    spirv-as --target-env spv1.0 -o "$file" - <<END
OpCapability Addresses
OpCapability Kernel
OpCapability Int8
OpCapability $1
%std = OpExtInstImport "OpenCL.std"
OpMemoryModel Physical64 OpenCL
OpEntryPoint Kernel %k "k"
%void = OpTypeVoid
%char = OpTypeInt 8 0
%int = OpTypeInt 32 0
%text = OpTypePointer UniformConstant %char
%real = OpTypeFloat $2
%pointer = OpTypePointer CrossWorkgroup %real
%type = OpTypeFunction %void %pointer %text
%k = OpFunction %void None %type
%p = OpFunctionParameter %pointer
%format = OpFunctionParameter %text
%entry = OpLabel
%x = OpLoad %real %p
$3
OpReturn
OpFunctionEnd
END
}

fail() {
    echo "line ${BASH_LINENO[1]}: $1" >&2
    cat "$folder/log" >&2
    exit 1
}

builds_without() {
    "${compiler[@]}" -n "$1" "$file" >/dev/null 2>"$folder/log" || fail "the build failed without $1"
}

# The arguments are what the target lacks, and a part of the message.
needs() {
    "${compiler[@]}" "$file" >/dev/null 2>"$folder/log" || fail "the build failed with $1"
    if "${compiler[@]}" -n "$1" "$file" >/dev/null 2>"$folder/log"; then
        fail "the build succeeded without $1"
    fi
    grep -q "error: .*$2" "$folder/log" || fail "no error mentions $2"
}

source_kernel 'double x = *p; *p = x * x;'
needs fp64 cl_khr_fp64
source_kernel 'double x = *p; *p = x * x;' '#pragma OPENCL EXTENSION cl_khr_fp64 : enable'
needs fp64 cl_khr_fp64
source_kernel 'long double x = *p; *p = x * x;'
needs fp64 cl_khr_fp64
source_kernel '*p = __builtin_sqrt(*p);'
needs fp64 cl_khr_fp64
source_kernel '*p = sin(*p) * 0.1; printf("%f", *p);'
builds_without fp64
source_kernel '' $'#if defined(cl_khr_fp64) || defined(FP_FAST_FMA)\n#error\n#endif'
builds_without fp64

source_kernel 'half x = *p; *p = x * x;' '#pragma OPENCL EXTENSION cl_khr_fp16 : enable'
needs fp16 half
source_kernel '_Float16 x = *p; *p = x * x;'
needs fp16 cl_khr_fp16
source_kernel 'vstore_half(vload_half(1, h) + __builtin_load_halff(h), 0, h);'
builds_without fp16

source_kernel '' 'kernel void f(read_only image2d_t image) {}'
needs image image
source_kernel '' $'#ifdef __IMAGE_SUPPORT__\n#error\n#endif'
builds_without image

square=$'%y = OpFMul %real %x %x\nOpStore %p %y'
spirv_kernel Float64 64 "$square"
needs fp64 cl_khr_fp64
spirv_kernel Float16 16 "$square"
needs fp16 cl_khr_fp16
spirv_kernel Float16Buffer 16 "$square"
needs fp16 cl_khr_fp16
spirv_kernel ImageBasic 32 "$square"
needs image __opencl_c_images
spirv_kernel Float16Buffer 32 '%n = OpExtInst %int %std printf %format %x'
builds_without fp
