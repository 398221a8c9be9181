#!/bin/bash
# Installs packages from conda-forge into a folder, unless they are there. It needs no root, and uses the user's
# micromamba, mamba or conda, or else py-rattler from PyPI.
#
#     toolchain.sh FOLDER PACKAGE...
set -euo pipefail

prefix=$(realpath -m "${1:?usage: toolchain.sh FOLDER PACKAGE...}")
shift
python=${PYTHON:-python3}
installed=$prefix/weft-packages.txt

# The packages whose code is inside libweft.so.
linked=(llvmdev clangdev spirv-headers libvulkan-headers opencl-headers zlib zstd-static)

# Debian and Ubuntu ship Python without pip, but any user may download their package of it.
pip_install() {
    if "$python" -m pip --version &>/dev/null; then
        "$python" -m pip install "$@"
    elif "$python" -m venv "$scratch/venv" &>/dev/null; then
        "$scratch/venv/bin/pip" install "$@"
    elif (cd "$scratch" && apt-get download -qq python3-pip-whl && dpkg -x ./*.deb .) &>/dev/null; then
        PYTHONPATH=$(echo "$scratch"/usr/share/python-wheels/pip-*.whl) "$python" -m pip install "$@"
    else
        echo "Installing from conda-forge needs micromamba, mamba, conda, or Python 3.10 or later with pip." >&2
        return 1
    fi
}

install_with_rattler() {
    if ! "$python" -c 'import rattler' 2>/dev/null; then
        echo "Installing py-rattler from PyPI into a temporary folder"
        pip_install --quiet --disable-pip-version-check --target "$scratch/rattler" 'py-rattler==0.28.*'
        local -x PYTHONPATH=$scratch/rattler
    fi
    "$python" "$(dirname "$0")/conda_install.py" "$prefix" "$@"
}

install_packages() {
    local conda verb=create
    [ ! -d "$prefix/conda-meta" ] || verb=install
    for conda in "${MAMBA_EXE:-micromamba}" mamba "${CONDA_EXE:-conda}"; do
        if command -v "$conda" >/dev/null; then
            "$conda" "$verb" --yes --quiet --prefix "$prefix" --override-channels --channel conda-forge "$@"
            return
        fi
    done
    install_with_rattler "$@"
}

# A package's licences are only in the installer's cache, which may be emptied before Weft is packaged.
keep_licences() {
    local package unpacked
    mkdir -p "$prefix/weft-licences"
    for package in "${linked[@]}"; do
        unpacked=$(sed -n 's/.*"extracted_package_dir": *"\([^"]*\)".*/\1/p' "$prefix/conda-meta/$package"-[0-9]*.json)
        cp -rT "$unpacked/info/licenses" "$prefix/weft-licences/$package"
    done
    cp -rT "$prefix/share/licenses/libstdc++" "$prefix/weft-licences/libstdc++"
}

mapfile -t missing < <(for package in "$@"; do grep -qsxF "$package" "$installed" || echo "$package"; done)
[ ${#missing[@]} -gt 0 ] || exit 0

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
echo "Installing from conda-forge into $prefix: ${missing[*]}"
if [ -e "$installed" ]; then
    mapfile -t earlier <"$installed"
    install_packages "${earlier[@]}" "${missing[@]}"
else
    rm -rf "$prefix" # An interrupted installation may have left some of it.
    install_packages "${missing[@]}"
    if [[ " $* " == *" llvmdev"* ]]; then
        keep_licences
        ln -sf ../libexec/llvm/FileCheck "$prefix/bin/FileCheck"
    fi
fi
printf '%s\n' "${missing[@]}" >>"$installed"
