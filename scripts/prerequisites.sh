#!/bin/bash
# Installs what is missing for a job: with apt on Debian 12, if that has LLVM 22 and root needs no password, and
# otherwise from conda-forge into BUILD/toolchain. TOOLCHAIN=system or TOOLCHAIN=conda-forge makes the choice.
#
#     prerequisites.sh build|test|lavapipe|lint|emulate|wheel|package|DEBIAN_PACKAGE...
#     prerequisites.sh --list JOB...    only prints Debian's packages for the jobs
set -euo pipefail

build=${BUILD:-build}
llvm=${LLVM_ROOT:-/usr/lib/llvm-22}
machine=$(uname -m)
platform=linux-${machine/x86_64/64}

# The job, conda-forge's package, Debian's package, and commands or files, any of which shows the system to have it.
table="
build    cmake                  cmake               cmake
build    ninja                  ninja-build         ninja
build    gxx_impl_$platform=14  g++                 g++
build    sysroot_$platform=2.28 -
build    binutils               -
build    clang=22               clang-22            $llvm/bin/clang
build    lld=22                 lld-22              $llvm/bin/ld.lld
build    llvmdev=22             llvm-22-dev         $llvm/lib/libLLVMCore.a
build    clangdev=22            libclang-22-dev     $llvm/lib/libclangCodeGen.a
build    -                      libpolly-22-dev     $llvm/lib/libPolly.a
build    zlib                   zlib1g-dev          /usr/include/zlib.h
build    zstd-static            libzstd-dev         /usr/include/zstd.h
build    spirv-headers          spirv-headers       /usr/include/spirv/unified1/spirv.h
build    libvulkan-headers      libvulkan-dev       /usr/include/vulkan/vulkan_core.h
build    opencl-headers         opencl-c-headers    /usr/include/CL/cl_icd.h
build    ocl-icd                ocl-icd-opencl-dev  /usr/lib*/libOpenCL.so /usr/lib/*/libOpenCL.so
build    cmocka                 libcmocka-dev       /usr/include/cmocka.h
test     llvm-tools=22          llvm-22-tools       $llvm/bin/FileCheck
test     compiler-rt=22         libclang-rt-22-dev  $llvm/lib/clang/22/lib/*/libclang_rt.fuzzer*.a
test     spirv-tools            spirv-tools         spirv-as
test     clinfo                 clinfo              clinfo
test     gdb                    gdb                 gdb
test     python>=3.11           python3             python3
test     pyopencl               python3-pyopencl    /usr/lib*/python3*/*-packages/pyopencl
test     mpich                  mpich               mpiexec
test     mpich                  libmpich-dev        /usr/include/mpi.h /usr/include/*/mpi.h /usr/include/*/*/mpi.h
test     -                      libglfw3-dev        /usr/include/GLFW/glfw3.h
test     -                      libegl-dev          /usr/include/EGL/egl.h
test     -                      libxrandr-dev       /usr/include/X11/extensions/Xrandr.h
test     -                      libgl1-mesa-dri     /usr/lib*/dri/swrast_dri.so /usr/lib/*/dri/swrast_dri.so
test     -                      xvfb                xvfb-run
test     -                      xauth               xauth
lavapipe mesa-lavapipe>=26      -
lavapipe libvulkan-loader       -
lavapipe vulkan-validation-layers -
lint     clang-format=22        clang-format-22     $llvm/bin/clang-format
lint     clang-tools=22         clang-tidy-22       $llvm/bin/clang-tidy
lint     shellcheck             shellcheck          shellcheck
lint     python>=3.11           python3-venv        /usr/lib*/python3*/ensurepip/__main__.py
lint     git                    git                 git
emulate  -                      qemu-user           qemu-aarch64
emulate  -                      python3             python3
wheel    python>=3.11           -
wheel    patchelf               -
package  xz                     -
package  rpm-tools              -
package  rattler-build          -
"

# Prints the rows of the jobs or Debian packages that are named.
rows_of() {
    local row
    while read -ra row; do
        if [[ ${row[0]-} && (" $* " == *" ${row[0]} "* || " $* " == *" ${row[2]} "*) ]]; then echo "${row[*]}"; fi
    done <<<"$table"
}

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

missing_from_system() {
    local row
    rows_of "$@" | while read -ra row; do
        [ "${row[2]}" = - ] || is_present "${row[@]:3}" || echo "${row[2]}"
    done
}

# Packages that the table does not list, such as the applications of `make test-apps`, come only from Debian.
missing_unlisted() {
    local name
    for name in "$@"; do
        [ "$(rows_of "$name")" ] || [ "$(dpkg-query -W -f '${db:Status-Status}' "$name" 2>/dev/null)" = installed ] ||
            echo "$name"
    done
}

as_root() {
    if [ "$(id -u)" = 0 ]; then "$@"; else sudo --non-interactive "$@"; fi
}

apt_can_install() {
    grep -qsx 'PRETTY_NAME="Debian GNU/Linux 12 .*' /etc/os-release && as_root true 2>/dev/null &&
        as_root apt-get update -qq && { [[ $* != *-22* ]] || apt-cache show llvm-22-dev &>/dev/null; }
}

install_with_apt() {
    echo "Installing with apt: $*"
    as_root env DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends "$@"
}

# Installs Debian packages, or else names them and fails.
require_from_system() {
    [ $# -gt 0 ] || return 0
    if ! apt_can_install "$@"; then
        echo "Install these Debian 12 packages, or your system's equivalents: $*" >&2
        [[ $* != *-22* ]] || echo "LLVM 22 is looked for in $llvm; LLVM_ROOT=DIR names another place." >&2
        exit 1
    fi
    install_with_apt "$@"
}

install_from_conda_forge() {
    local packages
    mapfile -t packages < <(rows_of build "$@" | grep -v '^lavapipe ' | cut -d' ' -f2 | grep -vx -- - | sort -u)
    # CMake would otherwise keep the system's compiler and libraries.
    [ -d "$build/toolchain" ] || rm -rf "$build/CMakeCache.txt" "$build/CMakeFiles"
    "$(dirname "$0")/toolchain.sh" "$build/toolchain" "${packages[@]}"
}

if [ "${1-}" = --list ]; then
    rows_of "${@:2}" | cut -d' ' -f3 | grep -vx -- -
    exit
fi

mapfile -t unlisted < <(missing_unlisted "$@" | sort -u)
mapfile -t missing < <(missing_from_system "$@" | sort -u)
require_from_system "${unlisted[@]}"

# Debian 12's lavapipe ends long loops early, so this one always comes from conda-forge, into a folder of its own.
if [[ " $* " == *" lavapipe "* ]]; then
    mapfile -t packages < <(rows_of lavapipe | cut -d' ' -f2)
    "$(dirname "$0")/toolchain.sh" "$build/lavapipe" "${packages[@]}"
fi

case ${TOOLCHAIN:-} in
conda-forge)
    install_from_conda_forge "$@"
    ;;
system)
    if [ -d "$build/toolchain" ]; then
        echo "$build has a toolchain from conda-forge. Delete that folder, or name another with BUILD=FOLDER." >&2
        exit 1
    fi
    require_from_system "${missing[@]}"
    ;;
'')
    if [ -d "$build/toolchain" ] || { [ ${#missing[@]} -gt 0 ] && ! apt_can_install "${missing[@]}"; }; then
        install_from_conda_forge "$@"
    elif [ ${#missing[@]} -gt 0 ]; then
        install_with_apt "${missing[@]}"
    fi
    ;;
*)
    echo "TOOLCHAIN is system or conda-forge, not '$TOOLCHAIN'." >&2
    exit 2
    ;;
esac
