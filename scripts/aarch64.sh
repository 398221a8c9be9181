#!/bin/bash
# Cross-builds Weft for AArch64 in BUILD/aarch64, on Debian 12, and runs it under QEMU. docs/arm.md describes this.
#
#     aarch64.sh BUILD build TARGET...
#     aarch64.sh BUILD test [CTEST_OPTION]...    all tests, on each processor that ARM_CPUS lists
#     aarch64.sh BUILD quick                     a short selection, for continuous integration
#     aarch64.sh BUILD run COMMAND...            a command whose Arm programs compile natively, on each processor
set -euo pipefail
ulimit -c 0 # QEMU writes a core file of its own for each test that crashes on purpose.

usage='usage: aarch64.sh BUILD build TARGET... | test [CTEST_OPTION]... | quick | run COMMAND...'
here=$(dirname "$(realpath "$0")")
native=$(realpath -m "${1:?$usage}")
cross=$native/aarch64
action=${2:?$usage}
jobs=${JOBS:-$(nproc)}
llvm=${LLVM_ROOT:-/usr/lib/llvm-22}
read -ra processors <<<"${ARM_CPUS:-neon}"
shift 2

declare -A qemu_cpus=(
    [armv8]=cortex-a72
    [neon]=neoverse-n1
    [sve128]='max,pauth=off,sve-default-vector-length=16'
    [sve256]='max,pauth=off,sve-default-vector-length=32'
    [sve512]='max,pauth=off,sve-default-vector-length=64'
    [a64fx]=a64fx
)
for processor in "${processors[@]}"; do
    : "${qemu_cpus[$processor]:?ARM_CPUS may list only ${!qemu_cpus[*]}}"
done

# These tests spend their time compiling kernels. In cpu_scheduling, QEMU's translation of LLVM would also count as
# memory that the driver keeps.
kernel_tests='^((api_images|cpu_scheduling)\.cpu|(generated|groups|language|maths|simd|spirv)_)'

# The arguments are jobs of prerequisites.sh.
configure() {
    local options=(-G Ninja -S "$here/.." -DLLVM_ROOT="$llvm" -DWEFT_WERROR="${WERROR:-OFF}" --log-level=WARNING)
    BUILD=$native TOOLCHAIN=system "$here/prerequisites.sh" build emulate "$@"
    "$here/aarch64_sysroot.sh" "$cross/sysroot"
    cmake "${options[@]}" -B "$native"
    cmake "${options[@]}" -B "$cross" --toolchain "$here/aarch64.cmake" -DCMAKE_SYSROOT="$cross/sysroot"
}

# The arguments are a folder and its targets.
compile() {
    cmake --build "$1" --parallel "$jobs" --target "${@:2}"
}

with_native_compiler() {
    TEST_VENDORS=$cross/tests/compiler/remote/vendors TEST_COMPILE_SERVER=$native/tests/compile_server \
        WEFT_CACHE_SIZE=0 "$@"
}

# The first argument names a processor, and the others are a command.
on_processor() {
    echo "On QEMU's processor ${qemu_cpus[$1]}:"
    QEMU_CPU=${qemu_cpus[$1]} "${@:2}"
}

run_tests() {
    ctest --test-dir "$cross" --parallel "$jobs" --output-on-failure --label-exclude no_emulator "$@"
}

# Prints a pattern for those tests that CTest's options select, and that `grep OPTION` picks by kernel_tests.
selection() {
    echo "^($(run_tests --show-only "${@:2}" | sed -n 's/^ *Test *#[0-9]*: //p' | grep "$1" "$kernel_tests" | paste -sd'|'))\$"
}

# The arguments are options of CTest. Its last -R replaces any earlier one.
run_selected_tests() {
    local status=0
    run_tests --no-tests=error --show-only "$@" >/dev/null
    run_tests "$@" -R "$(selection -vE "$@")" --fixture-exclude-setup test_kernels || status=$?
    with_native_compiler run_tests "$@" -R "$(selection -E "$@")" || status=$?
    return $status
}

case $action in
build)
    configure
    compile "$cross" "$@"
    ;;
test)
    configure test
    compile "$native" compile_server
    compile "$cross" all
    for processor in "${processors[@]}"; do
        on_processor "$processor" run_selected_tests "$@"
    done
    ;;
quick)
    configure
    compile "$native" compile_server
    compile "$cross" weft weft_remote api_binaries cpu_host cpu_identity cuda_mock cuda_faults generated_runner
    on_processor neon run_selected_tests -R '^(api_binaries\.cpu|cpu_identity|cuda_faults\.mock|generated_few)'
    on_processor sve256 run_selected_tests -R '^(cpu_host|generated_few)'
    ;;
run)
    configure
    compile "$native" compile_server
    compile "$cross" weft_remote generated_runner bench_model
    for processor in "${processors[@]}"; do
        on_processor "$processor" with_native_compiler "$@"
    done
    ;;
*)
    echo "$usage" >&2
    exit 2
    ;;
esac
