#!/bin/bash
# Runs one FileCheck test of the compiler: run.sh WEFT-COMPILE LLVM-BIN FILE
#
# Each line of FILE of the form
#     // RUN: PREFIX STAGE [OPTION]...
# compiles FILE with these options of weft-compile, which may not hold spaces, and matches the lines that start with
# PREFIX against STAGE of each kernel, in the order of their names. Several prefixes are joined by commas. STAGE is
# a stage of WEFT_DUMP, or "output" for what weft-compile prints, or "assembly" for the CPU's code of one kernel.
set -euo pipefail
compiler=$1 llvm=$2 file=$3
folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT

show() {
    case $1 in
    output) cat "$folder/output" ;;
    assembly) "$llvm/llvm-objdump" --disassemble --no-show-raw-insn "$folder/output" ;;
    *) cat "$folder"/*."$1".ll ;;
    esac
}

runs=0
while read -r -a words; do
    rm -rf "${folder:?}"/*
    WEFT_VERIFY=1 WEFT_DUMP=$folder XDG_CACHE_HOME=$folder/cache \
        "${TEST_EMULATOR:-env}" "$compiler" "${words[@]:2}" "$file" >"$folder/output"
    LC_ALL=C show "${words[1]}" | "$llvm/FileCheck" --check-prefixes="${words[0]}" "$file"
    runs=$((runs + 1))
done < <(sed -n 's/^\(\/\/\|;\) RUN: //p' "$file")

if ((runs == 0)); then
    echo "$file has no RUN line" >&2
    exit 1
fi
