#!/usr/bin/env python3
"""Checks Weft on generated kernels against a plain host build of the same source.

check.py 0-499                 run these seeds, and save the kernels that fail
check.py --shrink 17           also save a smaller kernel that fails in the same way
check.py --widths 1,4,8,16 17  once for each WEFT_CPU_WIDTH
check.py saved.cl              run a saved kernel, edited or not
check.py --references FOLDER --prepare 0-499
                               only make the host builds, for a machine that has no Clang
"""

import argparse
import hashlib
import itertools
import os
import platform
import re
import shutil
import signal
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

from kernels import FEATURES, INDEPENDENT_FEATURES, REQUESTED_FEATURES, generate
from shrink import shrink

HERE = Path(__file__).resolve().parent
MISMATCH, NO_DEVICE = 1, 77
HOST_BUILD = "-cc1 -O0 -w -mrelocation-model pic -pic-level 2"
TO_IR = "-emit-llvm -x cl -cl-std=CL3.0 -cl-ext=+all -cl-opt-disable"
REFERENCE = (HERE / "reference.cl").read_bytes() + (HERE / "reference_calls.h").read_bytes()
# Starting Clang or the GPU's driver takes longer than many kernels do, so a batch shares one process.
BATCH = 20
WINDOW = 1000  # Kernels are sorted by their settings in windows of this size, to fill the batches.
# A kernel names instruction sets of x86, so that its text is the same on every host. These stand in for them.
AARCH64_ISAS = {"avx512-nogather": "", "avx2": "", "avx2-nogather": "", "sse4": "neon", "sse2": "armv8"}


class Failure(NamedTuple):
    kind: str
    settings: dict
    output: str


def parse_options():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    add = parser.add_argument
    add("kernels", nargs="+", metavar="SEED|FIRST-LAST|FILE")
    add("--build", type=Path, default=HERE.parents[2] / "build", help="Weft's build folder")
    add("--clang", default="clang-22", help="compiles the host build")
    add("--triple", help="of a cross build, whose programs then run through BUILD/emulator")
    add("--device", choices=["cpu", "gpu"], default="cpu")
    add("--widths", default="", help="values of WEFT_CPU_WIDTH, with commas")
    add("--isas", default="", help="values of WEFT_CPU_ISA, with commas")
    add(
        "--without",
        default="",
        help="features to leave out, with commas: " + " ".join(FEATURES | INDEPENDENT_FEATURES),
    )
    add("--always", default="", help="features that every kernel has; also " + " ".join(REQUESTED_FEATURES))
    add("--jobs", type=int, default=len(os.sched_getaffinity(0)))
    add("--timeout", type=int, default=120, help="seconds for one kernel")
    add("--save", type=Path, help="where failing kernels go (default: BUILD/generated)")
    add("--references", type=Path, help="keeps the host builds, and uses those that are there")
    add("--prepare", action="store_true", help="make the host builds and run nothing")
    add("--shrink", action="store_true")
    add("--print", action="store_true", help="print the kernels and run nothing")
    options = parser.parse_args()
    if options.prepare and not options.references:
        parser.error("--prepare needs --references")
    options.build = options.build.resolve()
    options.save = options.save or options.build / "generated"
    if options.device == "gpu":
        options.without += ",misaligned,locks"  # Only the CPU promises that these work.
    return options


def all_settings(options):
    """Returns every combination of width and instruction set, as environment variables."""
    names = ("WEFT_CPU_WIDTH", "WEFT_CPU_ISA")
    combinations = itertools.product(options.widths.split(","), options.isas.split(","))
    return [
        {name: value for name, value in zip(names, values, strict=True) if value} for values in combinations
    ]


def own_settings(options, text):
    """Returns the settings that a kernel's comments ask for, except those for another device."""
    found = re.findall(r"^// setting (\w+)=(.+)$", text, re.MULTILINE)
    if (options.triple or platform.machine()).startswith("aarch64"):
        found = [(name, AARCH64_ISAS.get(value, value)) for name, value in found]
    return [
        (name, value) for name, value in found if value and (options.device == "cpu" or "_CPU_" not in name)
    ]


def library_of(options, source):
    return (options.references or source.parent).resolve() / f"{source.stem}.so"


def build_for_host(options, sources):
    """Returns the failure of each source that does not compile."""
    missing = [source for source in sources if not library_of(options, source).exists()]
    if not missing:
        return {}
    clang = [options.clang, *HOST_BUILD.split(), *(["-triple", options.triple] if options.triple else [])]
    command = [*clang, *TO_IR.split(), "-include", HERE / "reference.cl", *missing]
    built = subprocess.run(command, capture_output=True, text=True, check=False)
    if built.returncode and len(missing) == 1:
        return {missing[0]: Failure("no host build", {}, built.stderr)}
    if built.returncode:
        return dict(item for source in missing for item in build_for_host(options, [source]).items())
    # Only some of LLVM's back ends take the calling convention of a kernel for that of C.
    modules = [source.with_suffix(".ll") for source in missing]
    for module in modules:
        module.write_text(module.read_text().replace(" spir_kernel ", " "))
    subprocess.run([*clang, "-emit-obj", "-x", "ir", *modules], check=True)
    linker = Path(shutil.which(options.clang)).resolve().with_name("ld.lld") if options.triple else "ld"
    for source in missing:
        subprocess.run(
            [linker, "-shared", "-s", source.with_suffix(".o"), "-o", library_of(options, source)], check=True
        )
    return {}


def run_on_device(options, sources, defaults, settings):
    """Returns the failure of each source that fails. The runner starts again after each."""
    vendors = os.environ.get("TEST_VENDORS", str(options.build / "vendors"))
    environment = {"WEFT_VERIFY": "1"} | dict(defaults) | dict(os.environ) | settings
    environment |= {"OCL_ICD_VENDORS": f"{vendors}/", "WEFT_CACHE_SIZE": "0", "CUDA_CACHE_DISABLE": "1"}
    environment.pop("OCL_ICD_FILENAMES", None)
    failures = {}
    while sources:
        files = [file for source in sources for file in (source, library_of(options, source))]
        command = [options.build / "tests/generated_runner", options.device, str(options.timeout), *files]
        if options.triple:
            command.insert(0, options.build / "emulator")
        ran = subprocess.run(command, env=environment, capture_output=True, errors="replace", check=False)
        if ran.returncode == NO_DEVICE:
            sys.exit(NO_DEVICE)
        if ran.returncode == 0:
            break
        failed = min(ran.stdout.count("passed\n"), len(sources) - 1)
        kinds = {MISMATCH: "mismatch", -signal.SIGALRM: "timeout"}
        kind = kinds.get(ran.returncode, f"exit status {ran.returncode}")
        failures[sources[failed]] = Failure(kind, settings, ran.stdout.replace("passed\n", "") + ran.stderr)
        sources = sources[failed + 1 :]
    return failures


def first_failures(options, texts, settings_list):
    """Returns for each kernel a Failure, or None if it gave the right result under all settings."""
    with tempfile.TemporaryDirectory() as folder:
        names = [
            hashlib.sha256(REFERENCE + (text + (options.triple or "")).encode()).hexdigest()[:20]
            for text in texts
        ]
        sources = [Path(folder, f"{name}.cl") for name in names]
        groups = {}
        for source, text in zip(sources, texts, strict=True):
            source.write_text(text)
            groups.setdefault(tuple(own_settings(options, text)), []).append(source)
        failures = build_for_host(options, sources)
        for settings, (defaults, group) in itertools.product(settings_list, groups.items()):
            failures |= run_on_device(options, [s for s in group if s not in failures], defaults, settings)
        return [failures.get(source) for source in sources]


def source_of(options, kernel):
    if isinstance(kernel, int):
        return generate(kernel, options.without.split(","), options.always.split(","))
    return kernel.read_text()


def report(options, kernel, text, failure):
    kind, settings, output = failure
    path = options.save / f"{kernel}.cl" if isinstance(kernel, int) else kernel
    if isinstance(kernel, int):
        options.save.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
    details = "".join(f"\n    {line[:200]}" for line in output.splitlines()[:4])
    print(f"{path}: {kind}", *(f"{name}={value}" for name, value in settings.items()), details, flush=True)
    if options.shrink:
        small = shrink(
            text, lambda less: (first_failures(options, [less], [settings])[0] or [None])[0] == kind
        )
        path.with_suffix(".small.cl").write_text(small)
        print(f"{path.with_suffix('.small.cl')}: {len(small.splitlines())} lines", flush=True)


def count_passes(options, batch):
    """Checks a batch of (kernel, text) pairs, reports those that fail, and returns how many passed."""
    settings_list = [] if options.prepare else all_settings(options)
    failures = first_failures(options, [text for _, text in batch], settings_list)
    for (kernel, text), failure in zip(batch, failures, strict=True):
        if failure:
            report(options, kernel, text, failure)
    return failures.count(None)


def check_window(options, pool, kernels):
    pairs = [(kernel, source_of(options, kernel)) for kernel in kernels]
    pairs.sort(key=lambda pair: own_settings(options, pair[1]))
    size = max(1, min(BATCH, len(pairs) // options.jobs))
    batches = [pairs[start : start + size] for start in range(0, len(pairs), size)]
    return sum(pool.map(lambda batch: count_passes(options, batch), batches))


def expand(word):
    first, _, last = word.partition("-")
    return range(int(first), int(last or first) + 1) if (first + last).isdigit() else [Path(word)]


def main():
    options = parse_options()
    kernels = [kernel for word in options.kernels for kernel in expand(word)]
    if options.print:
        print(*(source_of(options, kernel) for kernel in kernels), sep="\n", end="")
        return 0
    if options.references:
        options.references.mkdir(parents=True, exist_ok=True)
    passed, outcome = 0, "have a host build" if options.prepare else "gave the right result"
    with ThreadPoolExecutor(options.jobs) as pool:
        for start in range(0, len(kernels), WINDOW):
            passed += check_window(options, pool, kernels[start : start + WINDOW])
            print(f"{passed} of {min(start + WINDOW, len(kernels))} kernels {outcome}", flush=True)
    return int(passed < len(kernels))


if __name__ == "__main__":
    sys.exit(main())
