"""Tests `weft trace`."""

import json
import signal
import subprocess
import unittest
from pathlib import Path

from case import CLIENT, COUNTER, EMULATOR, WEFT, Case, needs_spawn_errors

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

    @needs_spawn_errors
    def test_bad_paths_lose_nothing(self):
        result = self.weft("trace", "-o", "absent/t.json", "echo", "ran", status=1)
        self.assertEqual(result.stdout, "")
        earlier = self.write("weft-trace.json", "earlier")
        self.weft("trace", "./absent", status=127)
        self.assertEqual(earlier.read_text(), "earlier")


unittest.main()
