"""Starts a child process with one driver and one set of caches, and collects what happened to it."""

import contextlib
import json
import os
import resource
import signal
import subprocess
import threading
import time
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any


@dataclass(frozen=True)
class Driver:
    name: str
    vendors: Path | None  # None for the program's own CPU code.
    settings: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Outcome:
    findings: dict[str, Any]
    seconds: float
    processor_seconds: float
    exit_status: int  # The negated signal number, if a signal ended the process.
    timed_out: bool
    output: str  # The end of what a failed process printed.

    @property
    def failure(self) -> str | None:
        if self.timed_out:
            return f"timed out after {self.seconds:.0f} s"
        if self.exit_status < 0:
            return signal.strsignal(-self.exit_status)
        return f"exit status {self.exit_status}" if self.exit_status else None


def processor_seconds_of_children() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def kill_group(process_id: int) -> None:
    with contextlib.suppress(ProcessLookupError):
        os.killpg(process_id, signal.SIGKILL)


def prepend(folder: Path, variable: str) -> str:
    return os.pathsep.join(filter(None, [str(folder), os.environ.get(variable)]))


@dataclass(frozen=True)
class Launcher:
    python: Path
    debian: Path
    device: str
    time_limit: float

    def variables(self, driver: Driver, home: Path) -> dict[str, str]:
        """Puts the caches of the driver, the program and CUDA under `home`, and hides all other drivers."""
        variables = os.environ | {
            "HOME": str(home),
            "TMPDIR": str(home),
            "XDG_CACHE_HOME": str(home / "cache"),
            "XDG_CONFIG_HOME": str(home / "config"),
            "XDG_DATA_HOME": str(home / "data"),
            "CUDA_CACHE_PATH": str(home / "cuda"),
            "POCL_CACHE_DIR": str(home / "pocl"),
            "OCL_ICD_VENDORS": f"{driver.vendors or home}/",  # CUDA's loader needs the slash.
            "WEFT_DEVICES": self.device,  # Most of the programs take a platform's first device.
            "PYTHONPATH": prepend(Path(__file__).parents[1], "PYTHONPATH"),
            "LD_LIBRARY_PATH": prepend(self.debian / "usr/lib/x86_64-linux-gnu", "LD_LIBRARY_PATH"),
        }
        variables.pop("OCL_ICD_FILENAMES", None)
        return variables | driver.settings

    def run(self, driver: Driver, home: Path, action: str, **details: str) -> Outcome:
        (home / "cache").mkdir(parents=True, exist_ok=True)  # OpenCV caches nothing if this is missing.
        findings, log = home / f"{action}.findings", home / f"{action}.log"
        findings.touch()
        processor_before, started = processor_seconds_of_children(), time.monotonic()
        request = details | {
            "action": action,
            "device": self.device,
            "uses_opencl": driver.vendors is not None,
            "debian": str(self.debian),
            "findings": str(findings),
            "started": started,
        }
        with log.open("w") as output:
            child = subprocess.Popen(
                [self.python, "-m", "programs.child", json.dumps(request)],
                cwd=home,
                env=self.variables(driver, home),
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                process_group=0,
            )
        timer = threading.Timer(self.time_limit, kill_group, [child.pid])
        timer.start()
        try:
            status = child.wait()
            seconds = time.monotonic() - started
        finally:
            timer.cancel()
            kill_group(child.pid)
        lines = findings.read_text().splitlines()
        return Outcome(
            findings={name: value for line in lines for name, value in json.loads(line).items()},
            seconds=seconds,
            processor_seconds=processor_seconds_of_children() - processor_before,
            exit_status=status,
            timed_out=seconds >= self.time_limit,
            output=log.read_text(errors="replace")[-2000:] if status else "",
        )
