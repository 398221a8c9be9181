#!/bin/bash
# Runs the linters on every file that git does not ignore, and fails if any of them finds something.
#
#     lint.sh BUILD_FOLDER [format|includes|names|shell|python|tidy]...
set -uo pipefail

build=$(realpath "${1:?usage: lint.sh BUILD_FOLDER [LINTER]...}")
llvm=${LLVM_ROOT:-/usr/lib/llvm-22}
[ ! -d "$build/toolchain" ] || llvm=$build/toolchain
shift
cd "$(dirname "$0")/.." || exit

files() {
    git ls-files -z --cached --others --exclude-standard -- "$@"
}

lint_format() {
    files '*.c' '*.h' '*.cpp' | xargs -0 "$llvm/bin/clang-format" --dry-run --Werror
}

lint_includes() {
    files '*.c' '*.h' '*.cpp' '*.cl' | xargs -0 scripts/check_includes.py
}

lint_names() {
    files CMakeLists.txt compiler devices icd include runtime src | xargs -0 scripts/check_names.py
}

lint_shell() {
    files '*.sh' .ci/run | xargs -0 shellcheck --shell=bash
}

# Debian 12 has no ruff, so the Python linters come from PyPI.
lint_python() {
    local tools=$build/linters status=0
    python3 -m venv "$tools" && "$tools/bin/pip" install -q --disable-pip-version-check ruff==0.17.8 mypy==2.5.0 || return
    files '*.py' | xargs -0 "$tools/bin/ruff" check --quiet || status=1
    files '*.py' | xargs -0 "$tools/bin/ruff" format --quiet --diff || status=1
    files '*.py' ':!tests' | xargs -0 "$tools/bin/mypy" --strict --ignore-missing-imports || status=1
    return $status
}

lint_tidy() {
    files '*.c' | xargs -0 -n 8 -P "$(nproc)" "$llvm/bin/clang-tidy" --quiet -p "$build" \
        --extra-arg=-I"$PWD" --extra-arg=-isystem"$llvm/include" 2>&1 | { grep -v "Processing file" || true; }
}

[ $# -gt 0 ] || set -- format includes names shell python tidy
failed=()
for linter in "$@"; do
    echo "lint: $linter"
    case $linter in
    format) lint_format ;;
    includes) lint_includes ;;
    names) lint_names ;;
    shell) lint_shell ;;
    python) lint_python ;;
    tidy) lint_tidy ;;
    *) false ;;
    esac || failed+=("$linter")
done
[ ${#failed[@]} -eq 0 ] || ! echo "lint failed: ${failed[*]}" >&2
