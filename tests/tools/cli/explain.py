"""Tests `weft explain`, on files and on programs."""

import unittest
from pathlib import Path

from case import CLIENT, COUNTER, MOCK, Case

PATTERNS = """kernel void patterns(global float *out, global const float *in, global int *index)
{
    int i = get_global_id(0);
    float sum = in[i];
    sum += in[3L * i];
    int target = index[i];
    sum += in[target];
    while (sum > 1)
        sum = sum * 0.5f - 1;
    if (sum < 0)
        atomic_max(&index[target], i);
    out[i] = sum;
}
"""


class Explain(Case):
    def remarks(self, *words, **options):
        (kernel,) = self.report("explain", *words, **options)["kernels"]
        return kernel, {(remark["line"], remark["kind"]): remark for remark in kernel["remarks"]}

    def test_each_pattern_is_marked_at_its_line(self):
        kernel, remarks = self.remarks(self.write("k.cl", PATTERNS), "--device", "cpu")
        accesses = {(4, "contiguous"), (5, "strided"), (7, "gathered"), (12, "contiguous")}
        self.assertLessEqual(
            accesses | {(8, "divergent loop"), (10, "divergent branch"), (11, "lane by lane")}, set(remarks)
        )
        self.assertEqual(remarks[5, "strided"]["stride"], 12)
        self.assertEqual(remarks[12, "contiguous"]["access"], "store")
        self.assertGreaterEqual(kernel["width"], 4)

    def test_source_is_annotated_however_it_was_saved(self):
        clean = self.weft("explain", "--device", "cpu", self.write("k.cl", PATTERNS)).stdout
        self.assertIn(
            "    5 |     sum += in[3L * i];\n      |            ^ strided load, 12 bytes apart\n", clean
        )
        self.assertIn("\nstrided  ", clean)
        saved = "\ufeff" + PATTERNS.replace("\n", "\r\n")
        self.assertEqual(self.weft("explain", "--device", "cpu", self.write("k.cl", saved)).stdout, clean)

    def test_headers_options_and_choice_of_kernel(self):
        self.write(
            "my kernels/other.h", "\nkernel void other(global int *a) { a[STEP * get_global_id(0)] = 1; }"
        )
        path = self.write("my kernels/k.cl", '#include "other.h"\n' + COUNTER)
        words = [path, "--device", "cpu", "--options", "-DSTEP=2", "--kernel"]
        remark = self.remarks(*words, "other")[1][2, "strided"]
        self.assertEqual((Path(remark["file"]).name, remark["stride"]), ("other.h", 8))
        self.assertIn("2 | kernel void other", self.weft("explain", *words, "other").stdout)
        self.assertIn("no kernel 'absent'", self.weft("explain", *words, "absent", status=1).stderr)

    def test_local_size_shapes_the_vectors(self):
        path = self.write("k.cl", COUNTER.replace("(0)", "(1)"))
        kernel, remarks = self.remarks(path, "--device", "cpu", "--local-size", "1,64")
        self.assertEqual((kernel["dimension"], set(remarks)), (1, {(1, "contiguous")}))
        self.assertIn("not 99999 x 1", self.weft("explain", path, "--local-size", "99999", status=1).stderr)

    def test_scalar_code_is_marked_too(self):
        path = self.write(
            "k.cl", "kernel void k(global int *a, global int *b) { a[b[b[get_global_id(0)]]] = 1; }"
        )
        kernel, remarks = self.remarks(path, "--device", "cpu", "--local-size", "1")
        self.assertEqual(kernel["width"], 1)
        self.assertIn((1, "gathered"), remarks)

    def test_width_has_its_reason(self):
        lock = "\nwhile (atomic_cmpxchg(a, 0, 1))\n;\na[1]++; atomic_xchg(a, 0);"
        for body, words, reason in (
            ("a[get_global_id(0)] = 1;", [], "fills one vector register|several registers for each"),
            ("a[get_global_id(0)] = 1;", ["--options", "-g"], "built with -g"),
            ("a[get_global_id(0)] = get_sub_group_local_id();", [], "uses sub-groups"),
            ("int own[100000]; own[a[0]] = 1; a[get_global_id(0)] = own[a[1]];", [], "private arrays"),
            (lock, [], "the loop at line 2 may wait"),
        ):
            with self.subTest(reason):
                path = self.write("k.cl", f"kernel void k(global int *a) {{ {body} }}")
                self.assertRegex(self.remarks(path, "--device", "cpu", *words)[0]["reason"], reason)
        self.assertIn("\n  Reason: the loop at", self.weft("explain", "--device", "cpu", "--", path).stdout)

    def test_access_with_two_paths_names_both(self):
        source = """kernel void k(global int *restrict out, global int *restrict in, int last)
        {
            int i = get_global_id(0);
            int sum = in[min(i, last)];
            out[i] = sum;
        }"""
        _, remarks = self.remarks(self.write("k.cl", source), "--device", "cpu")
        self.assertEqual(set(remarks), {(4, "contiguous or gathered"), (5, "contiguous")})
        self.assertEqual(remarks[4, "contiguous or gathered"]["access"], "load")

    def test_gpu_has_resources_and_remarks(self):
        source = PATTERNS.replace("{", "{ local float tile[48];", 1)
        source = source.replace("= sum;", "= tile[i] = sum; barrier(1); out[i] += tile[target];")
        kernel, remarks = self.remarks(self.write("k.cl", source), "--local-size", "128", settings=MOCK)
        self.assertEqual((kernel["local_memory"], kernel["group_size"]), (192, 128))
        self.assertGreater(kernel["registers"], 0)
        self.assertTrue(0 < kernel["occupancy"] <= 1)
        self.assertIn((7, "gathered"), remarks)

    def test_emits_code(self):
        path = self.write("k.cl", COUNTER)
        self.assertIn("define ", self.weft("explain", path, "--device", "cpu", "--emit", "ir").stdout)
        assembly = self.weft("explain", path, "--device", "cpu", "--emit", "asm").stdout
        self.assertRegex(assembly, r"p(add|sub)d|add\s+[vz]\d+\.4?s")
        self.assertIn("st.global", self.weft("explain", path, "--emit", "ptx", settings=MOCK).stdout)

    def test_failures_name_their_cause(self):
        self.write("bad.cl", "\nkernel void k(void) { oops; }")
        self.assertIn("bad.cl:2:23: error", self.weft("explain", "bad.cl", status=1).stderr)
        self.assertIn("cannot read absent.cl", self.weft("explain", "absent.cl", status=1).stderr)
        self.assertIn("has no kernel", self.weft("explain", self.write("empty.cl", ""), status=1).stderr)
        settings = MOCK | {"MOCK_RELEASE": "11040"}
        self.assertIn(
            "too old", self.weft("explain", "bad.cl", "--device", "gpu", status=1, settings=settings).stderr
        )


class ExplainProgram(Case):
    SPREAD = "kernel void count(global int *a)\n{\n    a[2 * (get_global_id(0) & 31)] = 1; // größe\n}\n"

    def twice(self, ending=""):
        """Two processes run COUNTER 500 times each, and a third runs another kernel of that name once."""
        script = f'cd /; "$0" cpu "$1" 1; "$0" cpu "$2" 500 & "$0" cpu "$2" 500; wait; rm "$1" "$2"; {ending}'
        return [
            "--",
            "sh",
            "-c",
            script,
            CLIENT,
            self.write("b.cl", self.SPREAD),
            self.write("a.cl", COUNTER),
        ]

    def test_all_processes_count_and_a_crash_loses_nothing(self):
        report = self.report("explain", *self.twice("kill -KILL $$"), status=137)
        kernels = {kernel["calls"]: kernel for kernel in report["kernels"]}
        self.assertEqual((report["status"], report["kernels_run"], set(kernels)), (137, 2, {1, 1000}))
        times = [kernel["microseconds"] for kernel in report["kernels"]]
        self.assertEqual(times, sorted(times, reverse=True))
        self.assertAlmostEqual(kernels[1]["share"] + kernels[1000]["share"], 1, 2)
        self.assertEqual({remark["kind"] for remark in kernels[1000]["remarks"]}, {"contiguous"})
        self.assertEqual(kernels[1]["sources"], [{"file": "<source>", "text": self.SPREAD}])
        self.assertIn("global 64x1x1", kernels[1]["range"])

    def test_source_is_shown_from_a_cold_or_a_warm_cache(self):
        self.weft("run", *self.client(self.SPREAD))
        for _ in range(2):
            output = self.weft("explain", *self.client(self.SPREAD)).stdout
            self.assertIn("first: 1", output)
            self.assertRegex(output, r"    3 \|     a\[2 .* // größe\n      \| +\^ (strided|gathered)")

    def test_top_and_kernel_choose(self):
        client = self.client(COUNTER + COUNTER.replace("count", "other"))
        self.assertIn("1 other kernel;", self.weft("explain", "--top", "1", *client).stdout)
        (kernel,) = self.report("explain", "--kernel", "other", *client)["kernels"]
        self.assertEqual(kernel["name"], "other")
        self.assertIn(
            "no kernel 'absent'", self.weft("explain", "--kernel", "absent", *client, status=1).stderr
        )
        self.assertIn("ran no kernel", self.weft("explain", "--", "true", status=1).stderr)
        self.assertEqual(self.report("explain", "--", "sh", "-c", "exit 7", status=7)["kernels"], [])

    def test_code_is_that_which_ran(self):
        words = ["--", "env", "WEFT_CPU_WIDTH=2", *self.client(COUNTER)[1:]]
        self.assertEqual(self.report("explain", *words)["kernels"][0]["width"], 2)
        code = self.weft("explain", "--emit", "ir", *words).stdout
        self.assertTrue(code.startswith("; Kernel count"), code)
        self.assertIn("<2 x i32>", code)

    def test_cpu_may_pose_as_gpu(self):
        (kernel,) = self.report("explain", "--as-gpu", *self.client(COUNTER, kind="gpu"))["kernels"]
        self.assertGreater(kernel["width"], 1)

    def test_gpu_has_resources_and_remarks(self):
        (kernel,) = self.report("explain", *self.client(COUNTER, kind="gpu"), settings=MOCK)["kernels"]
        self.assertGreater(kernel["registers"], 0)
        self.assertEqual({remark["kind"] for remark in kernel["remarks"]}, {"contiguous"})
        for only_gpu in "*a = __nvvm_read_ptx_sreg_smid();", 'asm("mov.u32 %0, %%smid;" : "=r"(*a));':
            client = self.client(f"kernel void k(global int *a) {{ {only_gpu} }}", kind="gpu")
            result = self.weft("explain", *client, settings=MOCK)
            self.assertIn("only the GPU can compile it", result.stderr)
            self.assertIn("Registers: ", result.stdout)


unittest.main()
