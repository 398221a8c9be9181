#!/bin/sh
# Builds Weft and its tests with a sanitizer, and runs them.
#
#   scripts/sanitize.sh thread|address [PATTERN]
#
# `address` includes UndefinedBehaviorSanitizer. The tests are chosen by the CTest labels that
# tests/CMakeLists.txt describes. PATTERN, a regular expression for their names, narrows the choice, and
# admits the slow tests.
set -eu

case ${1:-} in
thread)
    flags=-fsanitize=thread
    targets='weft thread_sanitizer_tests'
    ;;
address)
    flags='-fsanitize=address,undefined -fno-sanitize-recover=undefined'
    targets=all
    ;;
*)
    echo "usage: $0 thread|address [PATTERN]" >&2
    exit 2
    ;;
esac

pattern=${2:-.}
left_out='no_sanitizer|no_leak_check'
[ $# -gt 1 ] || left_out="$left_out|slow_with_sanitizer"
root=$(dirname "$(dirname "$(realpath "$0")")")
build=$root/build/sanitize-$1

cmake -G Ninja -S "$root" -B "$build" -DCMAKE_C_FLAGS="$flags -g1" \
    -DCMAKE_SHARED_LINKER_FLAGS="$flags" -DCMAKE_EXE_LINKER_FLAGS="$flags" >/dev/null
# shellcheck disable=SC2086 # Each target is one word.
ASAN_OPTIONS=detect_leaks=0 ninja -C "$build" $targets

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
    ctest --test-dir "$build" --parallel "$(nproc)" --output-on-failure -R "$pattern" "$@" \
        --fixture-exclude-setup test_kernels
}

if [ "$1" = thread ]; then
    run --no-tests=error -L thread_sanitizer
else
    status=0
    run -LE "$left_out" || status=$?
    ASAN_OPTIONS=$ASAN_OPTIONS:detect_leaks=0:quarantine_size_mb=0 run -L no_leak_check || status=$?
    exit $status
fi
