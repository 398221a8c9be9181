# shellcheck shell=bash
# Packages: piglit
# The whole cl profile, but for the tests that docs/applications.md shows to be at fault.
piglit run cl --timeout 120 --overwrite \
    -x 'getdeviceinfo|getcommandqueueinfo|createprogramwithbinary|getextensionfunctionaddress|include-directories' \
    results >/dev/null
piglit summary console results >summary
if grep -E ': (fail|crash|timeout|incomplete)$' summary; then
    exit 1
fi
grep -Eq '^ *pass: +[1-9]' summary
