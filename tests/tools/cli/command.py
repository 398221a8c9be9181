"""Tests the `weft` command: command.py BUILD_FOLDER [TEST]..."""

import ctypes
import json
import os
import pty
import shutil
import signal
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

BUILD = Path(sys.argv.pop(1)).resolve()
WEFT = BUILD / "weft"
CLIENT = BUILD / "tests/cli_client"
# In a cross build, this starts the build's programs.
EMULATOR = [os.environ["TEST_EMULATOR"]] if "TEST_EMULATOR" in os.environ else []
if EMULATOR:
    script = BUILD / "tests/emulated_cli_client"
    script.write_text(f'#!/bin/sh\nexec "{EMULATOR[0]}" "{CLIENT}" "$@"\n')
    script.chmod(0o755)
    CLIENT = script
MOCK = {"LD_LIBRARY_PATH": str(BUILD / "tests/mock")}

COUNTER = "kernel void count(global int *a) { a[get_global_id(0)] += 1; }\n"
OVERRUN = """kernel void shift(global int *a)
{
    a[get_global_id(0) + 1] = 7; // "größe"
}
"""
DIVISION = "kernel void divide(global int *a) { a[get_global_id(0)] = 5 / a[get_global_id(0)]; }\n"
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
NAMED_MODULE = """
OpCapability Addresses
OpCapability Kernel
OpMemoryModel Physical64 OpenCL
OpEntryPoint Kernel %main "say \\"größe\\" \\\\ 織"
%void = OpTypeVoid
%int = OpTypeInt 32 0
%pointer = OpTypePointer CrossWorkgroup %int
%signature = OpTypeFunction %void %pointer
%main = OpFunction %void None %signature
%buffer = OpFunctionParameter %pointer
%entry = OpLabel
OpReturn
OpFunctionEnd
"""
# Work-item n of kernel "k" calls a function that stores to a[n + 1]. The call is on line 7 of main.cl,
# and the store on line 2 of put.h.
LINES_MODULE = """
OpCapability Addresses
OpCapability Kernel
OpCapability Int64
OpExtension "SPV_KHR_non_semantic_info"
%debug = OpExtInstImport "{set}"
OpMemoryModel Physical64 OpenCL
OpEntryPoint Kernel %main "k" %ids
%main_name = OpString "main.cl"
%name = OpString "put.h"
%head = OpString "// first\n  p["
%tail = OpString "1] = 7;\n"
%checksum = OpString "//__CSK_MD5:0123"
{strings}
OpDecorate %ids BuiltIn GlobalInvocationId
%void = OpTypeVoid
%int = OpTypeInt 32 0
%long = OpTypeInt 64 0
%long3 = OpTypeVector %long 3
%input = OpTypePointer Input %long3
%pointer = OpTypePointer CrossWorkgroup %int
%signature = OpTypeFunction %void %pointer
%ids = OpVariable %input Input
%one = OpConstant %int 1
%two = OpConstant %int 2
%three = OpConstant %int 3
%seven = OpConstant %int 7
{sources}
%put = OpFunction %void None %signature
%p = OpFunctionParameter %pointer
%put_start = OpLabel
%next = OpInBoundsPtrAccessChain %pointer %p %one
{store_line}
OpStore %next %seven
OpReturn
OpFunctionEnd
%main = OpFunction %void None %signature
%a = OpFunctionParameter %pointer
%main_start = OpLabel
OpLine %main_name 7 5
%all = OpLoad %long3 %ids
%id = OpCompositeExtract %long %all 0
%own = OpInBoundsPtrAccessChain %pointer %a %id
%called = OpFunctionCall %void %put %own
OpReturn
OpFunctionEnd
"""


class Case(unittest.TestCase):
    def setUp(self):
        self.folder = Path(tempfile.mkdtemp(prefix='weft "größe" '))
        self.addCleanup(shutil.rmtree, self.folder)
        (self.folder / "tmp").mkdir()
        self.environment = {name: value for name, value in os.environ.items() if not name.startswith("WEFT_")}
        self.environment |= {
            "XDG_CACHE_HOME": str(self.folder / "cache"),
            "OCL_ICD_VENDORS": f"{self.folder}/",
            "TMPDIR": str(self.folder / "tmp"),
            "TERM": "xterm",
            "NO_COLOR": "",
        }

    def write(self, name, text):
        path = self.folder / name
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return path

    def weft(self, *words, status=0, settings=None, command=WEFT):
        result = subprocess.run(
            [*EMULATOR, command, *words],
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            cwd=self.folder,
            env=self.environment | (settings or {}),
            check=False,
        )
        self.assertEqual(result.returncode, status, result.stdout + result.stderr)
        self.assertNotIn("\033", result.stdout + result.stderr)
        self.assertEqual(list((self.folder / "tmp").iterdir()), [])
        return result

    def report(self, verb, *words, **options):
        return json.loads(self.weft(verb, "--json", *words, **options).stdout)

    def client(self, source, count=1, kind="cpu"):
        return ["--", CLIENT, kind, self.write("client.cl", source), str(count)]

    def assemble(self, text):
        """Returns the words that run the client on a module."""
        words = ["spirv-as", "--target-env", "spv1.0", self.write("k.s", text), "-o", self.folder / "k.spv"]
        subprocess.run(words, check=True)
        return ["--", CLIENT, "cpu", "k.spv", "1"]


class CommandLine(Case):
    def test_help_lists_commands_and_their_options(self):
        overview = self.weft("--help").stdout
        for verb in "run", "info", "check", "explain", "trace", "cache":
            self.assertIn(f"  {verb} ", overview)
            self.assertIn(f"Usage: weft {verb}", self.weft(verb, "--help").stdout)
        self.assertIn("--bounds", self.weft("check", "-h").stdout)

    def test_mistakes_exit_with_2_and_are_named(self):
        for words, message in (
            ([], "Usage"),
            (["weave"], "'weave' is not a command"),
            (["run"], "usage: weft run"),
            (["run", "--device", "fpga", "true"], "not 'fpga'"),
            (["run", "--bounds", "true"], "no option --bounds"),
            (["info", "--colour"], "--colour is not understood"),
            (["info", "-x"], "-x is not understood"),
            (["trace", "-o"], "-o needs a value"),
            (["explain", "a.cl", "--local-size", "8,0"], "not '8,0'"),
            (["explain", "a.cl", "--local-size", "1,1,1,1"], "not '1,1,1,1'"),
            (["explain", "a.cl", "--device", "cpu", "--emit", "ptx"], "no PTX"),
            (["explain", "python3", "a.py"], "-- PROGRAM"),
            (["explain", "--top", "0", "--", "true"], "not '0'"),
            (["explain", "--top", "2", "a.cl"], "are for a program"),
            (["explain", "--options", "-w", "--", "true"], "are for a file"),
            (["cache", "purge"], "not 'purge'"),
        ):
            with self.subTest(words):
                self.assertIn(message, self.weft(*words, status=2).stderr)

    def test_colour_goes_to_a_terminal_unless_refused(self):
        for refusal in "", "1":
            screen, terminal = pty.openpty()
            subprocess.run(
                [*EMULATOR, WEFT, "info"],
                stdout=terminal,
                env=self.environment | {"NO_COLOR": refusal},
                check=True,
            )
            self.assertEqual(b"\033[" in os.read(screen, 4096), not refusal)
            os.close(screen)
            os.close(terminal)


class Run(Case):
    def test_program_sees_weft_alone(self):
        self.assertEqual(self.weft("run", *self.client(COUNTER, 3)).stdout, "1 platform: Weft\nfirst: 3\n")

    @unittest.skipIf(EMULATOR, "Python and clinfo cannot load a library for another processor")
    def test_only_khronos_loader_takes_the_second_variable(self):
        library = self.weft("run", "printenv", "OCL_ICD_FILENAMES").stdout.strip()
        self.assertNotIn("Weft", self.weft("run", "env", f"OCL_ICD_VENDORS={library}", "clinfo", "-l").stdout)
        # This is how Khronos's loader starts.
        find = ctypes.CDLL(library).clGetExtensionFunctionAddress
        find.restype = ctypes.c_void_p
        list_platforms = ctypes.CFUNCTYPE(ctypes.c_int)(find(b"clIcdGetPlatformIDsKHR"))
        count = ctypes.c_uint()
        self.assertEqual((list_platforms(0, None, ctypes.byref(count)), count.value), (0, 1))

    def test_cpu_poses_as_gpu_or_is_hidden(self):
        self.weft("run", "--device", "cpu", *self.client(COUNTER, kind="gpu"), status=3)
        self.weft("run", "--device", "gpu", *self.client(COUNTER), status=3)
        self.assertIn("first: 1", self.weft("run", "--as-gpu", *self.client(COUNTER, kind="gpu")).stdout)

    def test_arguments_and_status_are_the_programs(self):
        result = self.weft("run", "sh", "-c", 'printf "%s|" "$@"; exit 7', "sh", "--help", "a $b", status=7)
        self.assertEqual(result.stdout, "--help|a $b|")

    def test_program_that_cannot_start(self):
        for verb in "run", "check", "trace", "explain":
            self.assertIn("cannot run ./absent", self.weft(verb, "--", "./absent", status=127).stderr)
            self.weft(verb, "--", self.write("plain", ""), status=126)

    def test_installed_command_finds_its_library(self):
        (self.folder / "bin").mkdir()
        command = shutil.copy(WEFT, self.folder / "bin")
        self.assertIn("libweft.so is in neither", self.weft("info", command=command, status=1).stderr)
        for name in "lib", "lib64":
            (self.folder / name).symlink_to(BUILD)
        self.assertIn("first: 1", self.weft("run", *self.client(COUNTER), command=command).stdout)


class Info(Case):
    def test_lists_devices(self):
        report = self.report("info", settings=MOCK | {"WEFT_CPU_THREADS": "3"})
        self.assertEqual([device["type"] for device in report["devices"]], ["gpu", "cpu"])
        self.assertEqual(report["devices"][1]["compute_units"], 3)

    def test_says_why_a_device_is_missing(self):
        for settings, reason in (
            ({"MOCK_RELEASE": "11040"}, "too old: it has CUDA 11.4; install driver"),
            ({"MOCK_CAPABILITY": "61"}, "compute capability is 6.1"),
            ({"MOCK_GPUS": "0"}, "CUDA_VISIBLE_DEVICES"),
            ({"WEFT_DEVICES": "cpu"}, "WEFT_DEVICES hides it"),
            ({"LD_LIBRARY_PATH": str(self.write("libcuda.so.1", "").parent)}, "not installed"),
        ):
            output = self.weft("info", settings=MOCK | settings).stdout
            self.assertIn(reason, output)
            self.assertNotIn("(GPU)", output)

    def test_says_whether_programs_find_weft(self):
        self.assertIn("no .icd file", self.weft("info").stdout)
        self.write("old.icd", "/gone/libweft.so\n")
        self.assertIn("old.icd names /gone/libweft.so", self.weft("info").stdout)
        path = self.write("weft.icd", f"{BUILD}/libweft.so\n")
        self.assertEqual(self.report("info")["registration"], str(path))
        self.assertNotIn("no .icd file", self.weft("info").stdout)
        self.assertNotIn("another driver", self.weft("info").stdout)
        self.write("other.icd", "libother.so\n")
        self.assertIn("other.icd registers another driver", self.weft("info").stdout)

    def install_in(self, prefix):
        (prefix / "bin").mkdir(parents=True)
        (prefix / "lib").mkdir()
        shutil.copy(BUILD / "libweft.so", prefix / "lib")
        (prefix / "lib64").symlink_to("lib")
        return shutil.copy(WEFT, prefix / "bin")

    def test_knows_the_loader_of_a_conda_environment(self):
        prefix = self.folder / "environment"
        options = {"command": self.install_in(prefix), "settings": {"OCL_ICD_VENDORS": ""}}
        (prefix / "conda-meta").mkdir()
        (prefix / "etc/OpenCL").mkdir(parents=True)
        path = self.write("environment/etc/OpenCL/vendors/weft.icd", f"{prefix}/lib/libweft.so\n")
        self.assertEqual(self.report("info", **options)["registration"], str(path))
        self.assertIn("lib/libOpenCL.so.1 is not installed", self.weft("info", **options).stdout)
        # The CUDA mock stands in for a library that lacks the functions of OpenCL 3.0.
        (prefix / "lib/libOpenCL.so.1").symlink_to(BUILD / "tests/mock/libcuda.so.1")
        self.assertIn("too old for programs that call OpenCL 3.0", self.weft("info", **options).stdout)

    def test_knows_the_loader_of_pyopencl(self):
        command = self.install_in(self.folder / "weft_opencl")
        (self.folder / "pyopencl").mkdir()
        path = self.write("pyopencl/.libs/weft.icd", "")
        self.assertIsNone(self.report("info", command=command)["registration"])
        self.write("pyopencl/.libs/libOpenCL-1234.so.1", "")
        self.assertEqual(self.report("info", command=command)["registration"], str(path))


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


class Trace(Case):
    def spans(self, path):
        events = json.loads(Path(self.folder, path).read_text("utf-8"))["traceEvents"]
        return [event for event in events if event["ph"] == "X"]

    def test_timeline_and_table_agree(self):
        report = self.report("trace", *self.client(COUNTER + COUNTER.replace("count", "größe"), 4))
        spans = self.spans("weft-trace.json")
        self.assertEqual({row["name"]: row["calls"] for row in report["kernels"]}, {"count": 4, "größe": 4})
        self.assertAlmostEqual(sum(row["share"] for row in report["kernels"]), 1, 2)
        for row in report["kernels"]:
            times = [span["dur"] for span in spans if span["name"] == row["name"]]
            self.assertAlmostEqual(row["microseconds"], sum(times), 2)
        self.assertEqual([(row["name"], row["bytes"]) for row in report["transfers"]], [("read buffer", 256)])
        self.assertEqual({row["name"] for row in report["builds"]}, {"build program", "compile kernel"})

    def test_names_with_quotes_and_non_ascii_text_survive(self):
        name, path = 'say "größe" \\ 織', self.folder / 'time "line".json'
        assembly = self.write("named.s", NAMED_MODULE)
        subprocess.run(
            ["spirv-as", "--target-env", "spv1.0", assembly, "-o", self.folder / "named.spv"], check=True
        )
        client = ["-o", path, CLIENT, "cpu", "named.spv", "2"]
        self.assertEqual(self.report("trace", *client)["kernels"][0]["name"], name)
        self.assertEqual([span["name"] for span in self.spans(path) if span["cat"] == "kernel"], [name] * 2)
        self.assertIn(f"100.0%  {name}\n", self.weft("trace", *client).stderr)

    def test_all_processes_count_and_a_signal_loses_nothing(self):
        script = 'cd /; "$@" & "$@"; wait; kill -KILL $$'
        report = self.report("trace", "sh", "-c", script, "sh", *self.client(COUNTER, 2)[1:], status=137)
        self.assertEqual(report["kernels"][0]["calls"], 4)
        self.assertEqual(len({span["pid"] for span in self.spans("weft-trace.json")}), 2)

    def test_termination_reaches_the_program(self):
        words = [*EMULATOR, WEFT, "trace", "--json", "sh", "-c", "echo ready; exec sleep 100"]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        with subprocess.Popen(words, cwd=self.folder, env=self.environment, **pipes) as tracer:
            tracer.stderr.readline()
            tracer.terminate()
            self.assertEqual(json.loads(tracer.communicate()[0])["status"], 128 + signal.SIGTERM)

    def test_bad_paths_lose_nothing(self):
        result = self.weft("trace", "-o", "absent/t.json", "echo", "ran", status=1)
        self.assertEqual(result.stdout, "")
        earlier = self.write("weft-trace.json", "earlier")
        self.weft("trace", "./absent", status=127)
        self.assertEqual(earlier.read_text(), "earlier")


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
            ("a[get_global_id(0)] = 1;", [], "fills one vector register"),
            ("a[get_global_id(0)] = 1;", ["--options", "-g"], "built with -g"),
            ("a[get_global_id(0)] = get_sub_group_local_id();", [], "uses sub-groups"),
            ("int own[100000]; own[a[0]] = 1; a[get_global_id(0)] = own[a[1]];", [], "private arrays"),
            (lock, [], "the loop at line 2 may wait"),
        ):
            with self.subTest(reason):
                path = self.write("k.cl", f"kernel void k(global int *a) {{ {body} }}")
                self.assertIn(reason, self.remarks(path, "--device", "cpu", *words)[0]["reason"])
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
        self.assertRegex(self.weft("explain", path, "--device", "cpu", "--emit", "asm").stdout, "p(add|sub)d")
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


class SpirvLines(Case):
    def module(self, store_line, strings="", sources="", instruction_set="NonSemantic.Shader.DebugInfo.100"):
        return self.assemble(
            LINES_MODULE.format(set=instruction_set, strings=strings, sources=sources, store_line=store_line)
        )

    def place_of_fault(self, client, **options):
        (finding,) = self.report("check", *client, status=1, **options)["findings"]
        return finding.get("file"), finding.get("line") or None, (finding.get("source") or "").strip()

    def test_op_line_and_op_source(self):
        text = 'OpSource OpenCL_C 200000 %name "// first\n  p["\nOpSourceContinued "1] = 7;"'
        client = self.module("OpLine %name 2 3", text)
        for settings in {}, {"WEFT_DEBUG": "1"}:
            self.assertEqual(self.place_of_fault(client, settings=settings), ("put.h", 2, "p[1] = 7;"))

    def test_opencl_set_has_text_or_a_checksum(self):
        for text, quoted in ("%head", "p["), ("%checksum", ""):
            source = f"%source = OpExtInst %void %debug DebugSource %name {text}"
            client = self.module("OpLine %name 2 3", "", source, "OpenCL.DebugInfo.100")
            self.assertEqual(self.place_of_fault(client), ("put.h", 2, quoted))

    def test_non_semantic_sets(self):
        # The assembler knows version 200 only by its numbers. DPC++ gives DebugLine the name of the file.
        for version, source, more, line in (
            (100, "DebugSource %name %head", "DebugSourceContinued", "DebugLine %source"),
            (200, "35 %name %one %checksum %head", "102", "103 %name"),
        ):
            client = self.module(
                f"%line = OpExtInst %void %debug {line} %two %two %three %seven",
                sources=f"%source = OpExtInst %void %debug {source}\n"
                f"%more = OpExtInst %void %debug {more} %tail",
                instruction_set=f"NonSemantic.Shader.DebugInfo.{version}",
            )
            self.assertEqual(self.place_of_fault(client), ("put.h", 2, "p[1] = 7;"))

    def test_ended_or_malformed_lines_are_skipped(self):
        for line in (
            "OpLine %name 2 3\nOpNoLine",
            "OpLine %one 2 3",
            "%line = OpExtInst %void %debug 103 %name",
        ):
            client = self.module(line, instruction_set="NonSemantic.Shader.DebugInfo.200")
            self.assertEqual(self.place_of_fault(client), (None, None, ""))

    def test_explain_shows_the_named_file_or_totals(self):
        def inside(text):
            return text.replace("%p %one", "%p %zero").replace(
                "%one = ", "%zero = OpConstant %int 0\n%one = "
            )

        self.write("put.h", "// first\n  p[0] = 7;\n")
        text = inside(LINES_MODULE).format(
            set="OpenCL.std", strings="", sources="", store_line="OpLine %name 2 3"
        )
        output = self.weft("explain", *self.assemble(text)).stdout
        self.assertIn("    2 |   p[0] = 7;\n      |   ^ contiguous store\n", output)
        bare = "\n".join(line for line in text.split("\n") if not line.startswith("OpLine"))
        self.assertIn(
            "No source lines; its instructions: 1 contiguous\n",
            self.weft("explain", *self.assemble(bare)).stdout,
        )


class Cache(Case):
    def test_shows_and_clears_only_its_own_files(self):
        self.assertEqual(self.report("cache")["files"], 0)
        self.weft("run", *self.client(COUNTER))
        folder = self.folder / "cache/weft"
        sizes = [entry.stat().st_size for entry in folder.iterdir()]
        self.assertTrue(sizes)
        foreign = self.write("cache/weft/notes.txt", "mine")
        expected = {"folder": str(folder), "files": len(sizes), "bytes": sum(sizes), "limit": 5 << 20}
        self.assertEqual(
            self.report("cache", settings={"WEFT_CACHE_SIZE": "5"}), expected | {"cleared": False}
        )
        self.assertIn(f"{len(sizes)} files", self.weft("cache", "clear").stdout)
        self.assertEqual(list(folder.iterdir()), [foreign])


unittest.main()
