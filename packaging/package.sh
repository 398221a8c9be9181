#!/bin/bash
# Builds Weft for glibc 2.28 in BUILD_FOLDER/portable, with conda-forge's toolchain, and puts that one library into
# packages in BUILD_FOLDER/packages. Without a FORMAT it makes all five.
#
# With CROSS=aarch64 it cross-builds on Debian 12 instead. That library needs Debian's glibc, as its LLVM does, and
# goes into a tarball, a .deb and a wheel.
#
#     package.sh BUILD_FOLDER [tarball|deb|rpm|wheel|conda]...
set -euo pipefail
umask 022

usage='usage: package.sh BUILD_FOLDER [tarball|deb|rpm|wheel|conda]...'
here=$(dirname "$(realpath "$0")")
top=$(realpath -m "${1:?$usage}")
packages=$top/packages
shift
case ${CROSS:-} in
'') build=$top/portable machine=$(uname -m) glibc=2.28 formats=(tarball deb rpm wheel conda) ;;
aarch64) build=$top/aarch64 machine=aarch64 glibc=2.36 formats=(tarball deb wheel) ;;
*) echo "CROSS is aarch64 or empty, not '$CROSS'." >&2 && exit 2 ;;
esac
stage=$build/stage
[ $# -gt 0 ] || set -- "${formats[@]}"

jobs=(build wheel)
for format in "$@"; do
    [[ " ${formats[*]} " == *" $format "* ]] || { echo "'$format' is not one of ${formats[*]}" >&2 && exit 2; }
    [ "$format" = wheel ] || jobs+=(package)
done

compile() {
    BUILD=$build TOOLCHAIN=conda-forge "$here/../scripts/prerequisites.sh" "${jobs[@]}"
    PATH=$build/toolchain/bin:$PATH
    cmake -G Ninja -S "$here/.." -B "$build" --log-level=WARNING
    cmake --build "$build" --parallel "${JOBS:-$(nproc)}" --target product examples
    licences=$build/toolchain/weft-licences
}

cross_compile() {
    local package
    "$here/../scripts/prerequisites.sh" patchelf xz-utils
    "$here/../scripts/aarch64.sh" "$top" build product examples
    licences=$scratch/licences
    for package in llvm-22-dev libclang-22-dev libpolly-22-dev spirv-headers libvulkan-dev opencl-c-headers zlib1g-dev \
        libzstd-dev libstdc++-12-dev; do
        install -Dm644 "$build/sysroot/usr/share/doc/$package/copyright" "$licences/${package%-dev}/copyright"
    done
}

# The stage is an installation that works from any folder, so it has no weft.icd, which holds a fixed path.
make_stage() {
    local file
    rm -rf "$stage"
    cmake --install "$build" --prefix "$stage" --strip >/dev/null
    cmake --install "$build" --prefix "$stage" --strip --component examples >/dev/null
    rm -r "${stage:?}/etc"
    cp -r "$licences" "$stage/share/doc/weft/third-party"
    chmod -R u+w,go-w "$stage"
    chmod 755 "$stage"/lib/*.so
    find "$stage" -type f -executable ! -name '*.py' | while read -r file; do
        patchelf --remove-rpath "$file" # conda-forge's compiler adds the toolchain's folder to every link.
        "$here/check_portable.sh" "$glibc" "$file"
    done
}

archive() {
    tar --create --owner=0 --group=0 --sort=name "$@" | xz -T0
}

make_tarball() {
    local name=weft-$version-linux-$machine
    archive -C "$stage" --transform "s,^[.],$name," . >"$packages/$name.tar.xz"
}

make_deb() {
    local root=$scratch/data architecture
    declare -A debian_names=([x86_64]=amd64 [aarch64]=arm64)
    architecture=${debian_names[$machine]}
    mkdir -p "$root"/{usr,etc/OpenCL/vendors} "$scratch/control"
    cp -r "$stage"/{bin,include,lib,share} "$root/usr"
    mv "$root"/usr/share/doc/weft/{LICENSE,copyright}
    gzip -9n "$root/usr/share/man/man1/weft.1"

    # weft.icd is not marked as a configuration file: it must go when the library goes.
    echo /usr/lib/libweft.so >"$root/etc/OpenCL/vendors/weft.icd"
    cat >"$scratch/control/control" <<END
Package: weft
Version: $version
Architecture: $architecture
Maintainer: The Weft project
Installed-Size: $(du -sk "$root" | cut -f1)
Depends: libc6 (>= $glibc)
Recommends: ocl-icd-libopencl1 | libopencl1
Provides: opencl-icd
Section: libs
Priority: optional
Description: OpenCL driver for CPUs and NVIDIA GPUs
$(sed 's/^/ /' "$here/description.txt")
END
    echo 2.0 >"$scratch/debian-binary"
    archive -C "$scratch/control" . >"$scratch/control.tar.xz"
    archive -C "$root" . >"$scratch/data.tar.xz"
    ar rcD "$scratch/weft.deb" "$scratch"/{debian-binary,control.tar.xz,data.tar.xz}
    mv "$scratch/weft.deb" "$packages/weft_${version}_$architecture.deb"
}

make_rpm() {
    rpmbuild --quiet -bb "$here/weft.spec" --define "_topdir $scratch/rpm" --define "_tmppath $scratch" \
        --define "_dbpath $scratch/rpm/database" --define "_sourcedir $here" \
        --define "weft_stage $stage" --define "weft_version $version"
    mv "$scratch"/rpm/RPMS/*/*.rpm "$packages"
}

make_wheel() {
    python3 -B "$here/python/make_wheel.py" "$stage" "$version" "manylinux_${glibc/./_}_$machine" "$packages"
}

make_conda() {
    WEFT_STAGE=$stage WEFT_VERSION=$version WEFT_GLIBC=$glibc rattler-build build --quiet --recipe "$here/conda" \
        --output-dir "$scratch/conda" --package-format conda:9 --channel conda-forge
    # The folder is a channel, from which conda also installs the package's dependencies.
    rm -rf "$packages/conda"
    mkdir "$packages/conda"
    mv "$scratch"/conda/{linux-*,noarch} "$packages/conda"
}

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
if [ "${CROSS:-}" ]; then cross_compile; else compile; fi
version=$(sed -n 's/^CMAKE_PROJECT_VERSION:STATIC=//p' "$build/CMakeCache.txt")
make_stage
mkdir -p "$packages"
for format in "$@"; do
    case $format in
    tarball) make_tarball ;;
    deb) make_deb ;;
    rpm) make_rpm ;;
    wheel) make_wheel ;;
    conda) make_conda ;;
    esac
done
find "$packages" -type f -name "weft*$version*"
