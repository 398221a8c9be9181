#!/usr/bin/env python3
"""Runs an already built Khronos CTS on one device, and counts the outcomes per suite.

Outcomes are appended to RESULTS/results.jsonl as they come, so a run that was stopped goes on
where it left off. The output of what did not pass is kept in RESULTS/logs.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import threading
import time
from collections import Counter, deque
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path

from cts_suites import SUITES, Suite

BUILD = Path(__file__).resolve().parent.parent / "build"
OUTCOMES = ("pass", "fail", "crash", "timeout", "skip", "not run")
FAULTS = ("fail", "crash", "timeout")
THIN_REDUCTION = 4096
KEPT_LOG_BYTES = 32768


@dataclass(frozen=True)
class Batch:
    """Sub-tests of one suite that share a process."""

    suite: Suite
    tests: tuple[str, ...]


def matches(name: str, patterns: list[str]) -> bool:
    return any(fnmatchcase(name, pattern) for pattern in patterns)


class Results:
    """The latest outcome of each sub-test, backed by a file."""

    def __init__(self, folder: Path) -> None:
        self.logs = folder / "logs"
        self.logs.mkdir(parents=True, exist_ok=True)
        self.path = folder / "results.jsonl"
        self.path.touch()
        self.lock = threading.Lock()
        records = map(json.loads, self.path.read_text().splitlines())
        self.outcomes = {(each["suite"], each["test"]): each["outcome"] for each in records}

    def outcome(self, suite: Suite, test: str) -> str:
        return str(self.outcomes.get((suite.name, test), "not run"))

    def add(self, suite: Suite, test: str, outcome: str, details: dict[str, object]) -> None:
        record = {"suite": suite.name, "test": test, "outcome": outcome, **details}
        with self.lock, self.path.open("a") as file:
            self.outcomes[suite.name, test] = outcome
            file.write(json.dumps(record) + "\n")
            if outcome in FAULTS:
                print(f"{outcome}: {suite.name}/{test}", flush=True)

    def keep_log(self, suite: Suite, test: str, log: bytes) -> None:
        """Shortens a long log to its two ends and the lines around the first error."""
        if len(log) > 3 * KEPT_LOG_BYTES:
            error = max(log.find(b"ERROR") - KEPT_LOG_BYTES // 2, 0)
            starts = sorted({0, error, len(log) - KEPT_LOG_BYTES})
            log = b"\n[...]\n".join(log[start : start + KEPT_LOG_BYTES] for start in starts)
        (self.logs / f"{suite.name}.{test.replace(' ', '_')}.log").write_bytes(log)


class Runner:
    def __init__(self, options: argparse.Namespace, results: Results, scratch: Path) -> None:
        self.options = options
        self.results = results
        self.scratch = scratch
        self.deadline = time.monotonic() + options.stop_after
        self.environment = os.environ | {
            "OCL_ICD_VENDORS": f"{options.vendors.resolve()}/",
            "OCL_ICD_FILENAMES": "",  # The Khronos loader would list these first.
            "CL_DEVICE_TYPE": options.device,
            "XDG_CACHE_HOME": str(scratch),
        }

    def program(self, suite: Suite) -> Path:
        return Path(self.options.cts, "test_conformance", suite.program).resolve()

    def command(self, suite: Suite) -> list[Path]:
        return [*([self.options.emulator.resolve()] if self.options.emulator else []), self.program(suite)]

    def selected_tests(self, suite: Suite) -> list[str]:
        patterns = [each.partition("/") for each in self.options.only.split(",")]
        wanted = [test or "*" for name, _, test in patterns if fnmatchcase(suite.name, name)]
        is_left_out = self.options.selection == "quick" and not suite.quick_step
        is_left_out |= suite.needs_gpu and self.options.device != "gpu"
        if not wanted or is_left_out or matches(suite.name, self.options.without.split(",")):
            return []
        names = suite.names or subprocess.check_output([*self.command(suite), "--list"], text=True).split()
        tests = []
        for name in names:
            if matches(name, suite.tests.split()) and not matches(name, suite.faulty.split()):
                has_parts = suite.parts and name[0].isdigit()
                tests += [f"{name} {part}" for part in suite.parts] if has_parts else [name]
        if self.options.selection == "quick":
            tests = tests[:: suite.quick_step]
        if self.options.device == "gpu":
            tests = [test for test in tests if not matches(test, suite.faulty_on_gpu.split())]
        return [test for test in tests if matches(test, wanted)]

    def arguments(self, suite: Suite) -> list[str]:
        arguments = suite.arguments.split()
        if suite.reduced:
            arguments += ["-w", f"-[{self.options.reduction}]"] if self.options.reduction else ["-w"]
        return arguments

    def extra_arguments(self, suite: Suite) -> list[str]:
        """Returns a suite's options. They go after the sub-tests' names, where some suites expect them."""
        pairs = (each.partition("=") for each in self.options.extra)
        texts = [text for names, _, text in pairs if matches(suite.name, names.split(","))]
        return " ".join([suite.thin, *texts] if self.options.thin else texts).split()

    def execute(self, batch: Batch, folder: Path, seconds: float) -> dict[str, str] | str:
        """Returns each sub-test's outcome, or one outcome for a process that gave no verdicts."""
        words = " ".join(batch.tests).split() + self.extra_arguments(batch.suite)
        verdict_path = folder / "verdicts.json"
        environment = self.environment | {"CL_CONFORMANCE_RESULTS_FILENAME": str(verdict_path)}
        if self.options.thin:
            environment.setdefault(
                f"WEFT_{self.options.device.upper()}_MEMORY", str(batch.suite.thin_mebibytes)
            )
        with (folder / "log").open("wb") as log:
            try:
                status = subprocess.run(
                    [*self.command(batch.suite), *self.arguments(batch.suite), *words],
                    cwd=self.program(batch.suite).parent,
                    env=environment,
                    stdin=subprocess.DEVNULL,
                    stdout=log,
                    stderr=log,
                    timeout=seconds,
                    check=False,
                ).returncode
            except subprocess.TimeoutExpired:
                return "timeout"
        if status < 0 or not verdict_path.exists():
            return "crash" if status < 0 else "fail"
        verdicts = json.loads(verdict_path.read_text())["results"]
        if status != 0 and "fail" not in verdicts.values():
            return "fail"
        if batch.suite.name in verdicts and len(verdicts) == 1:  # The suite gave a single verdict.
            return str(verdicts[batch.suite.name])
        return {test: verdicts.get(test.split()[0], "fail") for test in batch.tests}

    def run_batch(self, batch: Batch) -> list[Batch]:
        """Records what is settled, and returns the sub-tests that must be tried again alone."""
        start = time.monotonic()
        with tempfile.TemporaryDirectory(dir=self.scratch) as folder:
            seconds = min(self.options.limit, self.deadline - start)
            found = self.execute(batch, Path(folder), seconds)
            log = Path(folder, "log").read_bytes()
        if found != "pass" and isinstance(found, str) and time.monotonic() >= self.deadline:
            return []
        details: dict[str, object] = {
            "seconds": round((time.monotonic() - start) / len(batch.tests), 2),
            "arguments": " ".join(self.arguments(batch.suite) + self.extra_arguments(batch.suite)),
        }
        again = []
        for test in batch.tests:
            outcome = found if isinstance(found, str) else found[test]
            if isinstance(found, str) and outcome in FAULTS and len(batch.tests) > 1:
                again.append(Batch(batch.suite, (test,)))
                continue
            self.results.add(batch.suite, test, outcome, details)
            if outcome != "pass":
                self.results.keep_log(batch.suite, test, log)
        return again

    def drain(self, queue: deque[Batch]) -> None:
        while time.monotonic() < self.deadline:
            try:
                batch = queue.popleft()
            except IndexError:
                return
            queue.extendleft(self.run_batch(batch))

    def run(self, batches: list[Batch], jobs: int) -> None:
        queue = deque(batches)
        with ThreadPoolExecutor(jobs) as pool:
            try:
                list(pool.map(self.drain, [queue] * jobs))
            except KeyboardInterrupt:
                self.deadline = 0


def plan(selection: dict[Suite, list[str]], results: Results, redo: list[str]) -> list[Batch]:
    """Interleaves the suites, so that a run that is cut short has seen some of each."""
    ranked = []
    for suite, tests in selection.items():
        due = [test for test in tests if results.outcome(suite, test) in ("not run", *redo)]
        for start in range(0, len(due), suite.batch):
            batch = Batch(suite, tuple(due[start : start + suite.batch]))
            ranked.append(((suite.quick_step == 0, start / len(due)), batch))
    return [batch for _, batch in sorted(ranked, key=lambda pair: pair[0])]


def print_table(selection: dict[Suite, list[str]], results: Results) -> Counter[str]:
    """Prints Markdown, and returns the totals."""

    def print_row(name: str, cells: list[object]) -> None:
        print(f"| {name:28} |", *(f"{cell:>7} |" for cell in cells))

    totals: Counter[str] = Counter()
    print_row("Suite", list(OUTCOMES))
    print_row("---", ["---:"] * len(OUTCOMES))
    for suite, tests in selection.items():
        counts = Counter(results.outcome(suite, test) for test in tests)
        print_row(suite.name, [counts[outcome] or "" for outcome in OUTCOMES])
        totals += counts
    print_row("Total", [totals[outcome] for outcome in OUTCOMES])
    return totals


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("cts", type=Path, help="the CTS's build folder")
    add("selection", nargs="?", choices=("quick", "full"), default="quick")
    add("--device", choices=("cpu", "gpu"), default="cpu")
    add("--only", default="*", help="patterns SUITE or SUITE/TEST, separated by commas")
    add("--without", default="", help="patterns for suites to leave out")
    add("--jobs", type=int, default=1, help="processes at once")
    add("--limit", type=float, default=1800, help="seconds for one process")
    add("--stop-after", type=float, default=1e6, help="seconds for this run; 0 only counts")
    add("--thin", action="store_true", help="fewer inputs, formats and bytes in each test; quick implies it")
    add("--reduction", type=int, help="a power of two that thins the reduced suites' inputs")
    add("--extra", action="append", default=[], metavar="SUITES=ARGUMENTS", help="more for some suites")
    add("--redo", default="", help="outcomes to run again, such as fail,crash,timeout")
    add("--vendors", type=Path, default=BUILD / "vendors", help="the folder of the .icd file")
    add("--emulator", type=Path, help="runs the programs of a cross-built CTS")
    add("--results", type=Path, help="default: build/cts/DEVICE-SELECTION")
    options = parser.parse_args()
    if not (options.cts / "test_conformance").is_dir():
        parser.error(f"{options.cts} holds no test_conformance folder")
    options.thin |= options.selection == "quick"
    if options.thin and options.reduction is None:
        options.reduction = THIN_REDUCTION
    options.results = options.results or BUILD / "cts" / f"{options.device}-{options.selection}"
    return options


def main() -> int:
    options = parse_options()
    results = Results(options.results)
    with tempfile.TemporaryDirectory(prefix="weft-cts-") as scratch:
        runner = Runner(options, results, Path(scratch))
        try:
            selection = {each: tests for each in SUITES if (tests := runner.selected_tests(each))}
        except (OSError, subprocess.CalledProcessError) as error:
            sys.exit(f"cannot list a suite's tests: {error}")
        batches = plan(selection, results, options.redo.split(","))
        runner.run([batch for batch in batches if not batch.suite.alone], options.jobs)
        runner.run([batch for batch in batches if batch.suite.alone], 1)
    totals = print_table(selection, results)
    return int(not selection or any(totals[outcome] for outcome in (*FAULTS, "not run")))


if __name__ == "__main__":
    sys.exit(main())
