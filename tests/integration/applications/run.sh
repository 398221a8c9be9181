#!/bin/bash
# Runs unmodified applications on Weft, each with an empty cache and then with the cache that it left.
#
#     run.sh [--packages] BUILD_FOLDER [NAME]...
#
# Every other NAME.sh here is one application. It starts in an empty folder, with APPLICATIONS naming this one
# and DEVICE set to cpu (the default) or gpu, and exits with 0 only if the results are right. Its line
# "# Packages:" names the Debian packages that it needs; --packages prints those and runs nothing.
set -u

APPLICATIONS=$(dirname "$(realpath "$0")")
export APPLICATIONS DEVICE=${DEVICE:-cpu}

# Applications fall back to their own code in silence, so the timeline has to show a kernel.
run_once() {
    local name=$1 home=$2 state=$3
    mkdir "$home/$state"
    (
        cd "$home/$state" || exit
        HOME=$home XDG_CACHE_HOME=$home/cache XDG_DATA_HOME=$home/data XDG_CONFIG_HOME=$home/config \
            WEFT_TRACE=$PWD/trace.json timeout 3600 bash -eu -o pipefail "$APPLICATIONS/$name.sh" || exit
        grep -q '"cat":"kernel"' trace.json || ! echo "no kernel ran on Weft"
    ) >"$home/$state.log" 2>&1
}

run_application() {
    local name=$1 home state started
    home=$(mktemp -d) || return
    for state in cold warm; do
        started=$SECONDS
        if ! run_once "$name" "$home" "$state"; then
            tail -n 30 "$home/$state.log"
            echo "FAIL $name, $state cache; its files are in $home"
            return 1
        fi
        echo "pass $name, $state cache ($((SECONDS - started)) s)"
    done
    rm -rf "$home"
}

lists_packages=false
if [ "${1-}" = --packages ]; then
    lists_packages=true
    shift
fi
OCL_ICD_VENDORS=$(realpath "${1:?usage: run.sh [--packages] BUILD_FOLDER [NAME]...}")/vendors/
export OCL_ICD_VENDORS
unset OCL_ICD_FILENAMES
shift

names=("$@")
if [ $# -eq 0 ]; then
    for script in "$APPLICATIONS"/*.sh; do
        name=$(basename "$script" .sh)
        [ "$name" = run ] || names+=("$name")
    done
fi

status=0
for name in "${names[@]}"; do
    if $lists_packages; then
        sed -n 's/^# Packages: //p' "$APPLICATIONS/$name.sh"
    else
        run_application "$name" || status=1
    fi
done
exit $status
