#!/bin/bash
# Fails if the C code of a build calls a function that glibc 2.28 lacks, which would break the packages. It needs no
# old glibc, because a new one still lists each function under the version that introduced it.
#
#     glibc.sh BUILD_FOLDER
set -euo pipefail
export LC_ALL=C

build=$1
mapfile -t libraries < <(ldd "$build/libweft.so" | awk '$1 ~ /^lib[cm]\.so/ { print $3 }')

# The headers of glibc 2.28 turn these calls into others, and newer headers turn some calls into __isoc23_*.
renamed='^((f|l)?stat|fstatat|mknod)(64)?$|^__isoc23_'

newer=$(nm --dynamic --defined-only --with-symbol-versions "${libraries[@]}" | awk -F'[ @]+' '
    $4 ~ /^GLIBC_2\./ { split($4, version, "."); if (version[2] <= 28) old[$3]; else new[$3] }
    END { for (name in new) if (!(name in old)) print name }' | grep -vE "$renamed" || true)

# The objects come from the compilation database, because the folder may also hold other builds.
sed -n 's/^ *"command": .* -o \([^ ]*\.c\.o\) .*/\1/p' "$build/compile_commands.json" | (
    cd "$build"
    while read -r object; do [ ! -e "$object" ] || echo "$object"; done | xargs nm --undefined-only --print-file-name
) | awk -v newer="$newer" '
    BEGIN { split(newer, names, "\n"); for (i in names) is_newer[names[i]] }
    $NF in is_newer { print $1, $NF, "is newer than glibc 2.28"; failed = 1 }
    END { exit failed || !NR }'
