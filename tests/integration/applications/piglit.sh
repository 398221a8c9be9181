# shellcheck shell=bash
# Packages: piglit
# Runs the whole cl profile, except the tests that docs/applications.md shows to be faulty.
piglit run cl --timeout 120 --overwrite \
    -x 'getdeviceinfo|getcommandqueueinfo|createprogramwithbinary|getextensionfunctionaddress|include-directories' \
    -x 'api@clsetkernelarg$|builtin-float-tanpi' \
    results >/dev/null
# The summary lists only subtests, and so hides a test that crashes after its last one.
python3 - <<'END'
import bz2, collections, json, sys
tests = json.load(bz2.open("results/results.json.bz2"))["tests"]
outcomes = collections.Counter(test["result"] for test in tests.values())
wrong = [name for name, test in tests.items() if test["result"] not in ("pass", "skip")]
print(dict(outcomes), *wrong, sep="\n")
sys.exit(bool(wrong) or not outcomes["pass"])
END
