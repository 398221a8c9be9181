#!/bin/bash
# Installs a build into a prefix and under DESTDIR, and runs programs on the installed driver.
set -euxo pipefail

build=$1
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
export XDG_CACHE_HOME=$scratch/cache
unset OCL_ICD_FILENAMES

cmake --install "$build" --prefix "$scratch/my prefix"
export OCL_ICD_VENDORS="$scratch/my prefix/etc/OpenCL/vendors/"
library=$(cat "${OCL_ICD_VENDORS}weft.icd")
[[ $library == "$scratch/my prefix/"* ]]
"$build/examples/add_vectors" cpu

# The driver's version names its build, the library exports only entry points, and it brings its own C++.
id=$(readelf -n "$library" | sed -nE 's/.*Build ID: (..)(..)(..)(..).*/\4\3\2\1/p')
[[ $(clinfo --raw --prop CL_DRIVER_VERSION) == *"+${id:?}"* ]]
[ -z "$(nm -D --defined-only --just-symbols "$library" | sed -E '/^(cl[A-Z]|__jit_debug_)/d')" ]
[[ ! $(readelf -d "$library") =~ LLVM|clang|stdc\+\+ ]]

DESTDIR=$scratch/stage cmake --install "$build" --prefix /usr
library=$(cat "$scratch/stage/etc/OpenCL/vendors/weft.icd")
[[ $library == /usr/* && -f $scratch/stage$library ]]
