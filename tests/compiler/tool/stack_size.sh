#!/bin/bash
# Tests that the stack size in a kernel's facts covers the frames in its code: stack_size.sh WEFT-COMPILE LLVM-BIN
# With -g the code generator does not optimise, and gives each phi of this kernel more than one spill slot.
set -euo pipefail
compiler=$1 llvm=$2
folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT
export XDG_CACHE_HOME=$folder/cache

cat >"$folder/kernel.cl" <<'END'
#define TIMES_4(a) a a a a
kernel void k(global ulong16 *data, global const uint *in)
{
    ulong16 x = data[get_global_id(0)];
    uint n = in[get_sub_group_local_id()];
    TIMES_4(for (uint i = 0; i < n; i++) for (uint j = 0; j < n; j++) if (in[j]) x = x.s123456789abcdef0;)
    data[get_global_id(0)] = x;
}
END

# The arguments are a processor, build options, and a sed script that turns each change of the stack pointer into a size.
check() {
    local compile=("${TEST_EMULATOR:-env}" "$compiler" -t "$1" -l 64 -b "-cl-std=CL3.0 $2" "$folder/kernel.cl") stack frame
    stack=$("${compile[@]}" -e facts | sed 's/.*, stack \([0-9]*\),.*/\1/')
    frame=$("${compile[@]}" | "$llvm/llvm-objdump" --disassemble - | sed -n "$3" | paste -s -d +)
    if ((frame == 0 || stack < frame)); then
        echo "$1 $2: the stack size is $stack, and the frames take $((frame)) bytes" >&2
        exit 1
    fi
}

for processor in x86-64-v3 x86-64-v4; do
    for options in "" -g; do
        check "$processor" "$options" 's/.*subq\s*.\(0x[0-9a-f]*\), %rsp.*/\1/p'
    done
done
# SVE's spill slots are counted in registers, which have 64 bytes here.
check a64fx "" 's/.*addvl\s*sp, sp, #-\(0x[0-9a-f]*\).*/64*\1/p'
