# shellcheck shell=bash
# Packages: hashcat
# Finds two words from their MD5 and SHA-256 sums, then runs the benchmark, whose kernels use vector types.
options=(--backend-ignore-cuda --potfile-disable -D "$([ "$DEVICE" = gpu ] && echo 2 || echo 1)")
printf '%s\n' warp woof heddle shuttle7 >words

crack() {
    local mode=$1 summer=$2 word=$3 sum
    sum=$(printf %s "$word" | "$summer" | cut -d ' ' -f 1)
    hashcat "${options[@]}" --quiet -m "$mode" "$sum" words | tee output
    grep -qx "$sum:$word" output
}

crack 0 md5sum shuttle7
crack 1400 sha256sum heddle
hashcat "${options[@]}" -b -m 0 -w 2 | tee output
grep -q '^Speed.#' output
