#!/bin/sh
# Builds Weft and some of its tests with a sanitizer, and runs them.
#
#   scripts/sanitize.sh thread|address [PATTERN]
#
# `address` includes UndefinedBehaviorSanitizer. PATTERN is a regular expression for the names of the tests.
set -eu

case ${1:-} in
thread)
    flags=-fsanitize=thread
    tests='^(runtime_|load_graphs)'
    ;;
address)
    flags='-fsanitize=address,undefined -fno-sanitize-recover=undefined'
    tests='^(runtime_|load_graphs|groups_|images_|programs_)'
    ;;
*)
    echo "usage: $0 thread|address [PATTERN]" >&2
    exit 2
    ;;
esac

# These make Clang stop short, which leaks what it was in the middle of.
excluded='^programs_limits$'
tests=${2:-$tests}
root=$(dirname "$(dirname "$(realpath "$0")")")
build=$root/build/sanitize-$1

cmake -G Ninja -S "$root" -B "$build" -DCMAKE_C_FLAGS="$flags -g1" \
    -DCMAKE_SHARED_LINKER_FLAGS="$flags" -DCMAKE_EXE_LINKER_FLAGS="$flags" >/dev/null
ninja -C "$build" -t targets all | sed -n 's|^tests/\([a-z_]*\): C_EXECUTABLE.*|\1|p' | grep -E "$tests" |
    ASAN_OPTIONS=detect_leaks=0 xargs ninja -C "$build" weft cuda_stand_in

# The C library hands the memory of ended threads on under a lock that the sanitizer cannot see.
echo 'race:_dl_deallocate_tls' >"$build/known-races"
export TSAN_OPTIONS="halt_on_error=1 suppressions='$build/known-races'"

# The stand-in for CUDA disguises the addresses of device memory, which the GPU back end keeps for reuse.
echo 'leak:stand_in/device.c' >"$build/known-leaks"
export LSAN_OPTIONS="print_suppressions=0 suppressions='$build/known-leaks'"

# GCC 12's leak checker misjudges the thread-local storage of loaded libraries, and crashes on it.
export ASAN_OPTIONS=intercept_tls_get_addr=0:allocator_may_return_null=1

ctest --test-dir "$build" --output-on-failure --no-tests=error -R "$tests" -E "$excluded"
