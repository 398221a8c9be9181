"""The process that runs one program. Its only argument is a request in JSON.

It appends each finding to a file as a line of JSON at once, so that a later crash does not lose it.
"""

import importlib
import json
import statistics
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from .opencl import Device
from .workload import Arrays, Setting, Workload, seconds_of

STEADY_SECONDS = 2.0
OPERATION_SECONDS = 0.15


def record(request: dict[str, Any], **findings: float | str | dict[str, float]) -> None:
    with open(request["findings"], "a") as file:
        print(json.dumps(findings), file=file)


def check(results: Arrays, expected: Arrays, tolerance: float) -> float:
    """Returns the largest relative error, and ends the process if that is too large."""
    largest = 0.0
    for name, right in expected.items():
        result = np.asarray(results[name], dtype=float)
        if result.shape != right.shape:
            sys.exit(f"wrong result: {name} has the shape {result.shape}, not {right.shape}")
        error = float(np.abs(result - right).max() / np.abs(right).max())
        if not error <= tolerance:
            sys.exit(f"wrong result: {name} is off by {error:.3g}, and {tolerance:g} is allowed")
        largest = max(largest, error)
    return largest


def steady_seconds(time_once: Callable[[], float], duration: float) -> float:
    end = time.monotonic() + duration
    times = [time_once()]
    while time.monotonic() < end:
        times.append(time_once())
    return statistics.median(times[len(times) // 2 :])


def run(request: dict[str, Any], kind: type[Workload], setting: Setting) -> None:
    record(request, imported=time.monotonic() - request["started"])
    workload = kind(setting)
    first = workload.compute()
    record(request, first_result=time.monotonic() - request["started"])
    expected = setting.load("expected")
    first_error = check(first, expected, kind.tolerance)
    if request["action"] == "warm":
        record(request, steady_step=steady_seconds(workload.time_step, STEADY_SECONDS))
        operations = {
            name: steady_seconds(partial(seconds_of, operation), OPERATION_SECONDS)
            for name, operation in workload.operations().items()
        }
        record(request, operations=operations)
    else:
        for _ in range(kind.steps):
            workload.step()
    last_error = check(workload.compute(), expected, kind.tolerance)
    if setting.uses_opencl and not workload.ran_on(request["device_name"]):
        sys.exit(f"the program did not run on {request['device_name']}")
    record(request, error=max(first_error, last_error))


def main() -> None:
    request = json.loads(sys.argv[1])
    if request["action"] == "probe":
        device = Device(request["device"])
        record(request, device_name=device.name, driver_version=device.driver_version)
        return
    module, name = request["workload"].split(".")
    kind = getattr(importlib.import_module(f".workloads.{module}", __package__), name)
    setting = Setting(
        request["device"], request["uses_opencl"], Path(request["inputs"]), Path(request["debian"])
    )
    if request["action"] == "prepare":
        setting.save("expected", kind.prepare(setting))
    else:
        run(request, kind, setting)


if __name__ == "__main__":
    main()
