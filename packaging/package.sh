#!/bin/bash
# Makes the .deb and the relocatable tarball from a finished build, in BUILD_FOLDER/packages. Needs Debian.
#
#     package.sh BUILD_FOLDER
set -euo pipefail
umask 022

build=$(realpath "${1:?usage: package.sh BUILD_FOLDER}")
version=$(sed -n 's/^CMAKE_PROJECT_VERSION:STATIC=//p' "$build/CMakeCache.txt")
stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT
mkdir -p "$build/packages"

# The Debian packages whose code is inside libweft.so.
linked=(llvm-22-dev libclang-22-dev libpolly-22-dev spirv-headers opencl-c-headers zlib1g-dev
    libzstd-dev libstdc++-12-dev)

add_notices() {
    local folder=$1/third-party package
    mkdir "$folder"
    for package in "${linked[@]}"; do
        cp -L "/usr/share/doc/$package/copyright" "$folder/$package.txt"
    done
    cp /usr/share/common-licenses/{Apache-2.0,GPL-3} "$folder"
}

library_dependencies() {
    mkdir "$stage/debian"
    touch "$stage/debian/control"
    (cd "$stage" && dpkg-shlibdeps -O "$@") | sed 's/^shlibs:Depends=//'
}

make_deb() {
    local root=$stage/deb architecture depends programs
    architecture=$(dpkg --print-architecture)
    DESTDIR=$root cmake --install "$build" --prefix /usr --strip >/dev/null
    add_notices "$root/usr/share/doc/weft"
    mv "$root"/usr/share/doc/weft/{LICENSE,copyright}
    find "$root" -name '*.1' -exec gzip -9n {} +
    mapfile -t programs < <(find "$root" -name libweft.so -o -path '*/bin/*')
    depends=$(library_dependencies "${programs[@]}")

    # weft.icd is not marked as a configuration file: it must go when the library goes.
    mkdir "$root/DEBIAN"
    cat >"$root/DEBIAN/control" <<END
Package: weft
Version: $version
Architecture: $architecture
Maintainer: The Weft project
Installed-Size: $(du -sk "$root" | cut -f1)
Depends: $depends
Provides: opencl-icd
Section: libs
Priority: optional
Description: OpenCL driver for x86-64 processors and NVIDIA GPUs
 Weft runs OpenCL programs on all cores and SIMD lanes of the CPU, and on NVIDIA
 GPUs through the CUDA driver. Its compiler is built in.
END
    dpkg-deb --root-owner-group --build "$root" "$build/packages/weft_${version}_$architecture.deb" >/dev/null
}

make_tarball() {
    local name root
    name=weft-$version-linux-$(uname -m)
    root=$stage/$name
    cmake --install "$build" --prefix "$root" --strip >/dev/null
    cmake --install "$build" --prefix "$root" --strip --component examples >/dev/null
    add_notices "$root/share/doc/weft"
    rm -r "${root:?}/etc" # weft.icd holds a fixed path. `weft run` does without it.
    tar --create --owner=0 --group=0 --sort=name -C "$stage" "$name" | xz -T0 >"$build/packages/$name.tar.xz"
}

make_deb
make_tarball
ls "$build"/packages/*"$version"*
