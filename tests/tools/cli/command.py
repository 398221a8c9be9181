"""Tests the command line of `weft`, and `weft run`, `info` and `cache`."""

import ctypes
import os
import pty
import shutil
import subprocess
import unittest

from case import BUILD, COUNTER, EMULATOR, MOCK, WEFT, Case, needs_spawn_errors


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

    @needs_spawn_errors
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
