"""Tests `weft check`."""

import unittest

from case import COUNTER, Case

OVERRUN = """kernel void shift(global int *a)
{
    a[get_global_id(0) + 1] = 7; // "größe"
}
"""
DIVISION = "kernel void divide(global int *a) { a[get_global_id(0)] = 5 / a[get_global_id(0)]; }\n"


class Check(Case):
    def test_clean_program_passes(self):
        result = self.weft("check", *self.client(COUNTER))
        self.assertIn("first: 1", result.stdout)
        self.assertEqual(result.stderr, "weft: 0 errors, 0 warnings\n")

    def test_fault_is_reported_once_and_the_program_lives(self):
        result = self.weft("check", *self.client(OVERRUN, 5), status=1)
        self.assertIn("first: 0", result.stdout)
        self.assertEqual(result.stderr.count("3 | "), 1)
        self.assertIn("1 error, 0 warnings", result.stderr)

    def test_json_folds_repeats(self):
        report = self.report("check", *self.client(OVERRUN, 5), status=1)
        (finding,) = report["findings"]
        expected = {"kind": "out-of-bounds", "kernel": "shift", "line": 3, "argument": "a", "count": 5}
        self.assertEqual(finding, finding | expected | {"work_item": [63, 0, 0], "offset": 256, "size": 256})
        self.assertIn('// "größe"', finding["source"])
        self.assertEqual((report["errors"], report["status"]), (1, 0))

    def test_bounds_checks_only_addresses(self):
        self.assertIn("zero", self.weft("check", *self.client(DIVISION), status=1).stderr)
        self.weft("check", "--bounds", *self.client(DIVISION))
        self.weft("check", "--bounds", *self.client(OVERRUN), status=1)

    def test_failed_calls_and_leaks_are_warnings(self):
        report = self.report("check", *self.client("kernel void k(void) {}"), status=3)
        self.assertEqual(report["errors"], 0)
        self.assertEqual(report["findings"][0]["call"], "clSetKernelArg")
        self.assertGreater(report["warnings"], 1)

    def test_program_that_never_used_weft_does_not_pass(self):
        self.assertIn("nothing was checked", self.weft("check", "true", status=1).stderr)


unittest.main()
