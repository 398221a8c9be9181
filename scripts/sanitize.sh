#!/bin/sh
# Builds Weft and its tests with a sanitizer, and runs them.
#
#   scripts/sanitize.sh thread|address [PATTERN]
#
# `address` includes UndefinedBehaviorSanitizer. PATTERN is a regular expression for the names of the tests.
set -eu

case ${1:-} in
thread)
    flags=-fsanitize=thread
    tests='^(api_|stress_graphs|cpu_thread_pool|cpu_variants)'
    ;;
address)
    flags='-fsanitize=address,undefined -fno-sanitize-recover=undefined'
    tests=.
    ;;
*)
    echo "usage: $0 thread|address [PATTERN]" >&2
    exit 2
    ;;
esac

# These start programs that lack the sanitizer, have one of their own, or replace malloc.
excluded='^(cli_command|examples_results|fuzz_.*|install_prefixes|stress_allocations|api_clinfo)$'
# The leak checker cannot work under gdb or after a fork, and a build that is stopped at a limit does leak.
# Freed memory that is held back would count as growth.
unchecked_for_leaks='^(checks_debugger|cpu_scheduling|stress_endurance|stress_process|api_limits)$'
tests=${2:-$tests}
root=$(dirname "$(dirname "$(realpath "$0")")")
build=$root/build/sanitize-$1

cmake -G Ninja -S "$root" -B "$build" -DCMAKE_C_FLAGS="$flags -g1" \
    -DCMAKE_SHARED_LINKER_FLAGS="$flags" -DCMAKE_EXE_LINKER_FLAGS="$flags" >/dev/null
programs=$(ninja -C "$build" -t targets all |
    sed -n 's#^\(tests\|bench\)/\([a-z_-]*\): C\(XX\)\?_EXECUTABLE.*#\1/\2#p' | grep -E "/${tests#^}")
# shellcheck disable=SC2086 # One word for each program.
ASAN_OPTIONS=detect_leaks=0 ninja -C "$build" weft cuda_mock $programs

# The C library hands the memory of ended threads on under a lock that the sanitizer cannot see.
echo 'race:_dl_deallocate_tls' >"$build/known-races"
export TSAN_OPTIONS="halt_on_error=1 suppressions='$build/known-races'"

# The CUDA mock disguises the addresses of device memory, which the GPU back end keeps for reuse.
echo 'leak:mock/device.c' >"$build/known-leaks"
export LSAN_OPTIONS="print_suppressions=0 suppressions='$build/known-leaks'"

# GCC 12's leak checker misjudges the thread-local storage of loaded libraries, and crashes on it.
export ASAN_OPTIONS=intercept_tls_get_addr=0:allocator_may_return_null=1

# Without the last option, cuda_ptx would bring back the excluded tests as its fixture.
run() {
    ctest --test-dir "$build" --parallel "$(nproc)" --output-on-failure "$@" --fixture-exclude-setup test_kernels
}

run --no-tests=error -R "$tests" -E "$excluded|$unchecked_for_leaks"
if [ "$tests" = . ]; then
    ASAN_OPTIONS=$ASAN_OPTIONS:detect_leaks=0:quarantine_size_mb=0 run -R "$unchecked_for_leaks"
fi
