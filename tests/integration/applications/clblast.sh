# shellcheck shell=bash
# Packages: clblast-tests clinfo
# Each routine is compared with the host's BLAS. Weft lists a GPU first.
if [ "$DEVICE" = cpu ]; then
    CLBLAST_DEVICE=$(($(clinfo --list | grep -c Device) - 1))
    export CLBLAST_DEVICE
fi
for routine in xaxpy xdot xgemm; do
    "clblast_test_$routine" | tee output
    grep -q 'test(s) passed' output
    test "$(grep 'test(s) failed' output | grep -cv '\b0 test(s) failed')" = 0
done
