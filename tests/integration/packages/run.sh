#!/bin/bash
# Installs packages as a user would, runs a matrix product and `weft check` on each, and removes them again.
#
#     run.sh PACKAGES_FOLDER tarball|deb|rpm|wheel|conda|git+URL...
#
# deb and rpm install into the system, so they need root and belong in a container. All but wheel and git+URL take
# their programs from the tarball. conda needs micromamba.
set -euxo pipefail

packages=$(realpath "${1:?usage: run.sh PACKAGES_FOLDER FORMAT...}")
product=$(dirname "$(realpath "$0")")/product.py
readme_example=$(dirname "$product")/../../../examples/sum_and_scan.py
shift
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
unset OCL_ICD_VENDORS OCL_ICD_FILENAMES
export XDG_CACHE_HOME=$scratch/cache

assert_overrun_is_found() {
    local status=0
    "$1" check -- "${@:2}" 2>report || status=$?
    cat report
    [ $status = 1 ] && grep -q 'error: .*write of 4 bytes' report
}

unpack_tarball() {
    [ ! -d unpacked ] || return 0
    mkdir unpacked
    tar xf "$packages"/weft-*.tar.xz -C unpacked --strip-components 1
    cp -r unpacked/examples faulty
    sed -i 's/sum\[i\]/sum[i + 1]/' faulty/add_vectors.cl
}

check_with_examples() {
    "$1" info
    "$1" run -- unpacked/examples/matrix_product
    "$1" check -- unpacked/examples/add_vectors
    assert_overrun_is_found "$1" faulty/add_vectors
}

is_registered() {
    [[ $(unpacked/examples/list_platforms) == *Weft* ]]
}

test_tarball() {
    unpack_tarball
    check_with_examples unpacked/bin/weft
    # A second driver makes the loader sort its platforms.
    mkdir vendors
    cp unpacked/lib/libweft.so vendors
    echo "$PWD/unpacked/lib/libweft.so" >vendors/first.icd
    echo "$PWD/vendors/libweft.so" >vendors/second.icd
    OCL_ICD_VENDORS=$PWD/vendors/ unpacked/examples/add_vectors
}

# The arguments are the package, and the command that installs and removes it.
test_system_package() {
    unpack_tarball
    "$2" install -y "$1"
    cmp "$(cat /etc/OpenCL/vendors/weft.icd)" unpacked/lib/libweft.so
    is_registered
    check_with_examples /usr/bin/weft
    "$2" remove -y weft
    [ ! -e /etc/OpenCL/vendors/weft.icd ] && [ ! -e /usr/bin/weft ]
}

test_conda() {
    unpack_tarball
    micromamba create --yes --quiet --prefix "$PWD/conda" --channel "$packages/conda" --channel conda-forge weft-opencl
    cmp conda/lib/libweft.so unpacked/lib/libweft.so
    local -x LD_LIBRARY_PATH=$PWD/conda/lib # The examples then use the environment's loader.
    is_registered
    check_with_examples conda/bin/weft
}

test_with_pip() {
    local before
    rm -rf venv
    python3 -m venv venv
    venv/bin/pip install --quiet pyopencl mako
    before=$(find venv | sort)
    venv/bin/pip install --quiet "$1"
    local PATH=$PWD/venv/bin:$PATH
    python "$product"
    weft info
    weft run -- python "$product"
    weft run -- python "$readme_example"
    weft check -- python "$product"
    assert_overrun_is_found weft python "$product" overrun
    pip uninstall --quiet --yes weft-opencl
    diff <(echo "$before") <(find venv | sort)
}

for format in "$@"; do
    case $format in
    tarball) test_tarball ;;
    deb) test_system_package "$packages"/weft_*.deb apt-get ;;
    rpm) test_system_package "$packages"/weft-*.rpm dnf ;;
    conda) test_conda ;;
    wheel) test_with_pip "$packages"/weft_opencl-*.whl ;;
    git+*) test_with_pip "$format" ;;
    *) echo "'$format' is not a format" >&2 && exit 2 ;;
    esac
done
