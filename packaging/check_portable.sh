#!/bin/bash
# Fails if a program or library needs a newer glibc than VERSION, a search path, or any library but glibc's and the
# ICD loader.
#
#     check_portable.sh VERSION FILE
set -euo pipefail

allowed=${1:?usage: check_portable.sh VERSION FILE}
file=${2:?usage: check_portable.sh VERSION FILE}
headers=$(objdump --private-headers "$file")

# Packed relocations came with glibc 2.36. Other versions that are names sort after all numbers, and count as too new.
headers=${headers//GLIBC_ABI_DT_RELR/GLIBC_2.36}
newest=$({ echo "GLIBC_$allowed" && grep -o 'GLIBC_[A-Z_0-9.]*' <<<"$headers"; } | sort -V | tail -1)
if [ "$newest" != "GLIBC_$allowed" ]; then
    echo "$file needs $newest, but must run on glibc $allowed" >&2
    exit 1
fi
if grep -E '^ +(NEEDED|RPATH|RUNPATH) ' <<<"$headers" |
    grep -vE 'NEEDED +(lib(c|m|dl|rt|pthread|OpenCL)|ld-linux[-a-z0-9]*)\.so' >&2; then
    echo "$file needs the above, which other systems may lack" >&2
    exit 1
fi
