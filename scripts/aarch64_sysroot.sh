#!/bin/bash
# Unpacks Debian's arm64 libraries into a folder, unless they are there, for a cross build and for running it under
# QEMU. It reads the system's package sources, but needs no root and changes nothing outside the folder.
#
#     aarch64_sysroot.sh FOLDER
set -euo pipefail

sysroot=$(realpath -m "${1:?usage: aarch64_sysroot.sh FOLDER}")
installed=$sysroot/weft-packages.txt

# The libraries that every build needs, then what a native system always has, and what the tests load.
mapfile -t packages < <("$(dirname "$0")/prerequisites.sh" --list build | grep -E -- '-(dev|headers)$')
packages+=(libc6 libc6-dev linux-libc-dev libgcc-s1 libgcc-12-dev libstdc++6 libstdc++-12-dev gcc-12-base)
packages+=(ocl-icd-libopencl1 libcmocka0)

mapfile -t missing < <(for package in "${packages[@]}"; do grep -qsxF "$package" "$installed" || echo "$package"; done)
[ ${#missing[@]} -gt 0 ] || exit 0

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
mkdir -p "$scratch/lists/partial" "$sysroot"
cd "$scratch"
apt=(apt-get -qq -o APT::Architecture=arm64 -o APT::Architectures=arm64 -o "Dir::State::Lists=$scratch/lists"
    -o Dir::State::status=/dev/null -o "Dir::Cache=$scratch" -o Acquire::Languages=none -o "APT::Sandbox::User=$(id -un)")
echo "Unpacking arm64 packages into $sysroot: ${missing[*]}"
"${apt[@]}" update
"${apt[@]}" download "${missing[@]}"
printf '%s\0' ./*.deb | xargs -0 -P "$(nproc)" -I{} dpkg-deb --extract {} "$sysroot"

# Links such as libm.so have absolute targets, which would lead out of the folder.
find "$sysroot" -type l -lname '/*' | while read -r link; do
    ln -sfnr "$sysroot$(readlink "$link")" "$link"
done
printf '%s\n' "${missing[@]}" >>"$installed"
