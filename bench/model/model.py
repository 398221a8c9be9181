#!/usr/bin/env python3
"""Models the speed of the benchmark's kernels on Arm processors, with a cross build and no such processor.

It runs each kernel once under QEMU, verifies the result, and counts the instructions of the generated code.
llvm-mca then estimates the cycles of samples of the executed sequence on a Neoverse V2, as if every access
hit the first-level cache, every branch were predicted, and an atomic update were a load. The output is a
Markdown table.
"""

import argparse
import json
import os
import re
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

HERE = Path(__file__).resolve().parent
SETTINGS = {"WEFT_CPU_THREADS": "1", "WEFT_TUNE": "0", "WEFT_CACHE_SIZE": "0", "WEFT_DEVICES": "cpu"}
LLVM_TARGET = ["-triple=aarch64", "-mcpu=neoverse-v2"]
ATOMIC_UPDATE = r"^\t(?:cas|swp|(?:ld|st)(?:add|clr|eor|set|[su]m))\w*\t.*?(\w+), (\[\w+\])$"


class Configuration(NamedTuple):
    settings: dict[str, str]
    runs_on_neoverse_v2: bool = True


CONFIGURATIONS = {
    "scalar": Configuration({"QEMU_CPU": "neoverse-n1", "WEFT_CPU_WIDTH": "1"}),
    "neon": Configuration({"QEMU_CPU": "neoverse-n1"}),
    "sve128": Configuration({"QEMU_CPU": "max,pauth=off,sve-default-vector-length=16"}),
    "sve256": Configuration({"QEMU_CPU": "max,pauth=off,sve-default-vector-length=32"}, False),
    "sve512": Configuration({"QEMU_CPU": "max,pauth=off,sve-default-vector-length=64"}, False),
}


class Cost(NamedTuple):
    instructions: int
    cycles: float | None


def output_of(command: list[str | Path], text: str = "", environment: dict[str, str] | None = None) -> str:
    return subprocess.run(
        command, input=text, env=environment, stdout=subprocess.PIPE, text=True, check=True
    ).stdout


def disassemble(llvm: Path, samples: list[str]) -> list[list[str]]:
    code = re.sub("(..)", r"0x\1 ", "".join(samples))
    lines = output_of([llvm / "llvm-mc", "--disassemble", *LLVM_TARGET], code).splitlines()
    # llvm-mca would charge a call 100 cycles, although the sample holds the instructions of the callee too.
    lines = [re.sub(r"^\tbl(r?)\t", r"\tb\1\t", line) for line in lines if not line.startswith("\t.")]
    lines = [line.replace("\tret", "\tbr\tx30") for line in lines]
    # It has no figures for atomic updates, so they count as loads.
    lines = [re.sub(ATOMIC_UPDATE, r"\tldr\t\1, \2", line) for line in lines]
    length = len(lines) // len(samples)
    return [lines[start : start + length] for start in range(0, len(lines), length)]


def cycles_per_instruction(llvm: Path, samples: list[list[str]]) -> float:
    regions = "".join("\n".join(["# LLVM-MCA-BEGIN", *lines, "# LLVM-MCA-END\n"]) for lines in samples)
    options = ["-iterations=1", "-all-views=false", "-summary-view"]
    target = [option.replace("-triple", "-mtriple") for option in LLVM_TARGET]
    report = output_of([llvm / "llvm-mca", *target, *options], regions)
    return sum(map(int, re.findall(r"Total Cycles: +(\d+)", report))) / sum(map(len, samples))


def measure(options: argparse.Namespace, plugin: Path, name: str) -> dict[str, Cost]:
    configuration = CONFIGURATIONS[name]
    vendors = os.environ.get("TEST_VENDORS", options.build.resolve() / "vendors")
    environment = {"OCL_ICD_VENDORS": f"{vendors}/", "QEMU_PLUGIN": str(plugin)}
    environment = SETTINGS | dict(os.environ) | environment | configuration.settings
    command = [options.build / "emulator", options.build / "bench/bench_model", options.only]
    lines = output_of(command, environment=environment).splitlines()
    costs = {}
    for record, kernel in zip(lines[::2], lines[1::2], strict=True):
        count, *samples = record.split()
        cycles = None
        if configuration.runs_on_neoverse_v2 and not options.no_cycles:
            cycles = int(count) * cycles_per_instruction(options.llvm, disassemble(options.llvm, samples))
        if options.samples:
            text = "\n\n".join("\n".join(sample) for sample in disassemble(options.llvm, samples))
            (options.samples / f"{kernel}.{name}.s").write_text(text + "\n")
        costs[kernel] = Cost(int(count), cycles)
    return costs


def print_table(results: dict[str, dict[str, Cost]]) -> None:
    """Prints the first configuration's costs, and how many times lower those of the others are."""
    (first_name, first), *others = results.items()
    columns = {}
    for index, quantity in enumerate(Cost._fields):
        for name, costs in others:
            pairs = {kernel: (first[kernel][index], cost[index]) for kernel, cost in costs.items()}
            ratios = {kernel: base / own for kernel, (base, own) in pairs.items() if base and own}
            if ratios:
                columns[f"{name}: {quantity}"] = ratios
    print("| Kernel", f"{first_name}: thousands of instructions", *columns, sep=" | ", end=" |\n")
    print("| ---" + " | ---:" * (len(columns) + 1) + " |")
    for kernel, cost in first.items():
        cells = (f"{ratios[kernel]:.2f}" for ratios in columns.values())
        print(f"| `{kernel}`", f"{cost.instructions / 1000:,.0f}", *cells, sep=" | ", end=" |\n")
    means = (f"{statistics.geometric_mean(ratios.values()):.2f}" for ratios in columns.values())
    print("| Geometric mean", "", *means, sep=" | ", end=" |\n")


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    add = parser.add_argument
    add("build", type=Path, help="the folder of a cross build that has the target bench_model")
    add("--configurations", default="scalar,neon,sve128,sve256", help="of " + ", ".join(CONFIGURATIONS))
    add("--only", default="*", help="a pattern for the kernels' names, such as '@(fft|matmul*)'")
    add("--llvm", type=Path, default=Path("/usr/lib/llvm-22/bin"), help="the folder of LLVM's tools")
    add("--no-cycles", action="store_true", help="only count instructions")
    add("--samples", type=Path, help="a folder in which to save the samples, as assembly")
    add("--json", type=Path, help="also write the counts and the cycles to this file")
    options = parser.parse_args()
    if unknown := set(options.configurations.split(",")) - set(CONFIGURATIONS):
        parser.error(f"there is no configuration {unknown.pop()}")
    return options


def main() -> int:
    options = parse_options()
    with tempfile.TemporaryDirectory() as folder:
        plugin = Path(folder, "plugin.so")
        output_of([options.llvm / "clang", "-O2", "-shared", "-fPIC", HERE / "plugin.c", "-o", plugin])
        results = {name: measure(options, plugin, name) for name in options.configurations.split(",")}
    if options.json:
        options.json.write_text(json.dumps(results))
    print_table(results)
    return 0


if __name__ == "__main__":
    sys.exit(main())
