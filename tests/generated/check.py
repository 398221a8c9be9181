#!/usr/bin/env python3
"""Checks Weft on generated kernels against a plain host build of the same source.

check.py 0-499                 run these seeds, and save the kernels that fail
check.py --shrink 17           also save a smaller kernel that fails in the same way
check.py --widths 1,4,8,16 17  once for each WEFT_CPU_WIDTH
check.py saved.cl              run a saved kernel, edited or not
"""

import argparse
import itertools
import os
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from kernels import FEATURES, generate
from shrink import shrink

HERE = Path(__file__).resolve().parent
MISMATCH, NO_DEVICE = 1, 77
HOST_BUILD = "-x cl -cl-std=CL3.0 -cl-no-stdinc -cl-opt-disable -O0 -w -fPIC -shared -nostdlib -fuse-ld=lld"


def parse_options():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    add = parser.add_argument
    add("kernels", nargs="+", metavar="SEED|FIRST-LAST|FILE")
    add("--build", type=Path, default=HERE.parent.parent / "build", help="Weft's build folder")
    add("--clang", default="clang-22", help="compiles the host build")
    add("--device", choices=["cpu", "gpu"], default="cpu")
    add("--widths", default="", help="values of WEFT_CPU_WIDTH, with commas")
    add("--isas", default="", help="values of WEFT_CPU_ISA, with commas")
    add("--without", default="", help="features to leave out, with commas: " + " ".join(FEATURES))
    add("--jobs", type=int, default=len(os.sched_getaffinity(0)))
    add("--timeout", type=int, default=120, help="seconds for one kernel")
    add("--save", type=Path, help="where failing kernels go (default: BUILD/generated)")
    add("--shrink", action="store_true")
    add("--print", action="store_true", help="print the kernels and run nothing")
    options = parser.parse_args()
    options.build = options.build.resolve()
    options.save = options.save or options.build / "generated"
    if options.device == "gpu":
        options.without += ",misaligned"  # Only the CPU allows such accesses.
    return options


def all_settings(options):
    """Every combination of width and instruction set, as environment variables."""
    names = ("WEFT_CPU_WIDTH", "WEFT_CPU_ISA")
    combinations = itertools.product(options.widths.split(","), options.isas.split(","))
    return [
        {name: value for name, value in zip(names, values, strict=True) if value} for values in combinations
    ]


def first_failure(options, text, settings_list):
    """Returns (kind, settings, output), or None if the kernel gave the right result under all settings."""
    with tempfile.TemporaryDirectory() as folder:
        source, library = Path(folder, "kernel.cl"), Path(folder, "kernel.so")
        source.write_text(text)
        command = [
            options.clang,
            *HOST_BUILD.split(),
            "-include",
            HERE / "reference.cl",
            source,
            "-o",
            library,
        ]
        built = subprocess.run(command, capture_output=True, text=True, check=False)
        if built.returncode:
            return "no host build", {}, built.stderr
        vendors = os.environ.get("TEST_VENDORS", str(options.build / "vendors"))
        environment = os.environ | {"OCL_ICD_VENDORS": f"{vendors}/", "XDG_CACHE_HOME": folder}
        environment.pop("OCL_ICD_FILENAMES", None)
        for settings in settings_list:
            command = [options.build / "tests/generated_runner", options.device, source, library]
            try:
                ran = subprocess.run(
                    command,
                    env=environment | settings,
                    capture_output=True,
                    timeout=options.timeout,
                    check=False,
                )
            except subprocess.TimeoutExpired:
                return "timeout", settings, ""
            if ran.returncode == NO_DEVICE:
                sys.exit(NO_DEVICE)
            if ran.returncode:
                kind = "mismatch" if ran.returncode == MISMATCH else f"exit status {ran.returncode}"
                return kind, settings, (ran.stdout + ran.stderr).decode(errors="replace")
    return None


def source_of(options, kernel):
    return generate(kernel, options.without.split(",")) if isinstance(kernel, int) else kernel.read_text()


def passes(options, kernel):
    text = source_of(options, kernel)
    failure = first_failure(options, text, all_settings(options))
    if not failure:
        return True
    kind, settings, output = failure
    path = options.save / f"{kernel}.cl" if isinstance(kernel, int) else kernel
    if isinstance(kernel, int):
        options.save.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
    details = "".join(f"\n    {line[:200]}" for line in output.splitlines()[:4])
    print(f"{path}: {kind}", *(f"{name}={value}" for name, value in settings.items()), details, flush=True)
    if options.shrink:
        small = shrink(
            text, lambda smaller: (first_failure(options, smaller, [settings]) or [None])[0] == kind
        )
        path.with_suffix(".small.cl").write_text(small)
        print(f"{path.with_suffix('.small.cl')}: {len(small.splitlines())} lines", flush=True)
    return False


def expand(word):
    first, _, last = word.partition("-")
    return range(int(first), int(last or first) + 1) if (first + last).isdigit() else [Path(word)]


def main():
    options = parse_options()
    kernels = [kernel for word in options.kernels for kernel in expand(word)]
    if options.print:
        print(*(source_of(options, kernel) for kernel in kernels), sep="\n", end="")
        return 0
    with ThreadPoolExecutor(options.jobs) as pool:
        passed = sum(pool.map(lambda kernel: passes(options, kernel), kernels))
    print(f"{passed} of {len(kernels)} kernels gave the right result")
    return int(passed < len(kernels))


if __name__ == "__main__":
    sys.exit(main())
