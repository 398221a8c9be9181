#!/bin/bash
# Installs what is missing for a job on Debian 12, and names it on other systems.
#
#     prerequisites.sh build|test|lint|package|DEBIAN_PACKAGE...
set -euo pipefail

llvm=${LLVM_ROOT:-/usr/lib/llvm-22}

# The job, the Debian package, and commands or files, any of which shows it to be there.
table="
build    cmake                cmake
build    ninja-build          ninja
build    g++                  g++
build    clang-22             $llvm/bin/clang
build    lld-22               $llvm/bin/ld.lld
build    llvm-22-dev          $llvm/lib/libLLVMCore.a
build    libclang-22-dev      $llvm/lib/libclangCodeGen.a
build    libpolly-22-dev      $llvm/lib/libPolly.a
build    zlib1g-dev           /usr/include/zlib.h
build    libzstd-dev          /usr/include/zstd.h
build    spirv-headers        /usr/include/spirv/unified1/spirv.h
build    opencl-c-headers     /usr/include/CL/cl_icd.h
build    ocl-icd-opencl-dev   /usr/lib*/libOpenCL.so /usr/lib/*/libOpenCL.so
build    libcmocka-dev        /usr/include/cmocka.h
test     llvm-22-tools        $llvm/bin/FileCheck
test     libclang-rt-22-dev   $llvm/lib/clang/22/lib/*/libclang_rt.fuzzer*.a
test     spirv-tools          spirv-as
test     clinfo               clinfo
test     gdb                  gdb
test     python3              python3
test     python3-pyopencl     /usr/lib*/python3*/*-packages/pyopencl
test     mpich                mpiexec
test     libmpich-dev         /usr/include/mpi.h /usr/include/*/mpi.h /usr/include/*/*/mpi.h
lint     clang-format-22      $llvm/bin/clang-format
lint     clang-tidy-22        $llvm/bin/clang-tidy
lint     shellcheck           shellcheck
lint     python3-venv         /usr/lib*/python3*/ensurepip/__main__.py
lint     git                  git
package  dpkg-dev             dpkg-shlibdeps
package  xz-utils             xz
"

is_present() {
    local sign
    for sign in "$@"; do
        case $sign in
        /*) compgen -G "$sign" >/dev/null && return ;;
        *) command -v "$sign" >/dev/null && return ;;
        esac
    done
    return 1
}

list_missing() {
    local row is_listed=false
    while read -ra row; do
        if [ "$1" = "${row[0]-}" ] || [ "$1" = "${row[1]-}" ]; then
            is_listed=true
            is_present "${row[@]:2}" || echo "${row[1]}"
        fi
    done <<<"$table"
    $is_listed || [ "$(dpkg-query -W -f '${db:Status-Status}' "$1" 2>/dev/null)" = installed ] || echo "$1"
}

as_root() {
    if [ "$(id -u)" = 0 ]; then "$@"; else sudo "$@"; fi
}

mapfile -t missing < <(for name in "$@"; do list_missing "$name"; done | sort -u)
[ ${#missing[@]} -gt 0 ] || exit 0

if ! grep -qsx 'PRETTY_NAME="Debian GNU/Linux 12 .*' /etc/os-release; then
    echo "Install your system's equivalents of these Debian packages: ${missing[*]}" >&2
    echo "LLVM 22 is looked for in $llvm; LLVM_ROOT=DIR names another place." >&2
    exit 1
fi

echo "Installing ${missing[*]}"
as_root apt-get update -qq
if [[ ${missing[*]} == *-22* ]] && ! apt-cache show llvm-22-dev >/dev/null 2>&1; then
    sources=/etc/apt/sources.list.d/bookworm-security.list
    echo "LLVM 22 is in Debian's security archive, which apt does not list: adding $sources"
    echo 'deb http://deb.debian.org/debian-security bookworm-security main' | as_root tee "$sources" >/dev/null
    as_root apt-get update -qq
fi
as_root env DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends "${missing[@]}"
