"""Times and checks whole programs on OpenCL drivers side by side, and on each program's own CPU code.

Ratios above 1 favour the first driver. The exit status is 1 if a program failed on it.
"""

import argparse
import json
import signal
import subprocess
import sys
import tempfile
from fnmatch import fnmatch
from pathlib import Path
from typing import Any

from .catalogue import PROGRAMS, Program
from .environment import install, python_of
from .process import Driver, Launcher
from .report import Report, Result, Row, describe_failure

OWN_CODE = Driver("own", None)


def parse_driver(text: str) -> Driver:
    name, _, rest = text.partition("=")
    vendors, *settings = rest.split(",")
    if not name or not vendors or not all("=" in setting for setting in settings):
        raise argparse.ArgumentTypeError("a driver is written NAME=VENDORS[,VARIABLE=VALUE]...")
    return Driver(name, Path(vendors).resolve(), dict(setting.split("=", 1) for setting in settings))


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python3 -m bench.programs", description=__doc__)
    add = parser.add_argument
    add(
        "drivers",
        nargs="+",
        type=parse_driver,
        metavar="NAME=VENDORS[,VARIABLE=VALUE]",
        help="a folder that holds one driver's .icd file, and variables for that driver alone",
    )
    add("--device", choices=("cpu", "gpu"), default="cpu", help="the kind of device, and with it the sizes")
    add("--only", default="*", metavar="PATTERNS", help="programs, such as 'openmm*,halide'")
    add("--no-own", action="store_true", help="leave out the programs' own CPU code")
    add("--time-limit", type=float, default=300, metavar="S", help="seconds for each process (default: 300)")
    add(
        "--environment",
        type=Path,
        default=Path("build/programs"),
        metavar="FOLDER",
        help="where the programs are installed (default: build/programs)",
    )
    add("--no-install", action="store_true", help="use the environment as it is")
    add("--python", type=Path, metavar="FILE", help="run the programs with this Python, and install nothing")
    add("--json", type=Path, metavar="FILE", help="also write all figures to FILE")
    arguments = parser.parse_args()

    patterns = arguments.only.split(",")
    arguments.programs = [
        each for each in PROGRAMS if any(fnmatch(each.name, pattern) for pattern in patterns)
    ]
    if not arguments.programs:
        parser.error(f"--only matches none of {', '.join(each.name for each in PROGRAMS)}")
    names = [driver.name for driver in [*arguments.drivers, OWN_CODE]]
    if len(set(names)) < len(names):
        parser.error(f"the drivers need different names, other than '{OWN_CODE.name}'")
    return arguments


def find_devices(launcher: Launcher, drivers: list[Driver]) -> dict[str, dict[str, Any]]:
    devices = {}
    for driver in drivers:
        with tempfile.TemporaryDirectory() as home:
            outcome = launcher.run(driver, Path(home), "probe")
        if outcome.failure:
            sys.exit(f"{driver.name} has no {launcher.device} device: {describe_failure(outcome)}")
        devices[driver.name] = outcome.findings
        print(
            f"{driver.name}: {outcome.findings['device_name']}, driver {outcome.findings['driver_version']}"
        )
    return devices


def measure(
    launcher: Launcher, program: Program, drivers: list[Driver], devices: dict[str, dict[str, Any]]
) -> Row:
    """Prepares a program once, then runs it on each driver with empty caches, and with what that run left."""
    drivers = [driver for driver in drivers if driver is not OWN_CODE or program.has_own_code]
    row = {}
    with tempfile.TemporaryDirectory(prefix="weft_programs_") as scratch:
        details = {"workload": program.workload, "inputs": scratch}
        prepared = launcher.run(OWN_CODE, Path(scratch, "prepare"), "prepare", **details)
        if prepared.failure:
            return {driver.name: Result({"prepare": prepared}) for driver in drivers}
        for index, driver in enumerate(drivers):
            home = Path(scratch, f"home_{index}")
            device_name = "" if driver is OWN_CODE else devices[driver.name]["device_name"]
            outcomes = {}
            for action in "cold", "warm":
                outcomes[action] = launcher.run(driver, home, action, device_name=device_name, **details)
                if outcomes[action].failure:
                    break
            row[driver.name] = Result(outcomes)
    return row


def main() -> int:
    arguments = parse_arguments()
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))  # Lets the clean-up run.
    folder = arguments.environment.resolve()
    if not arguments.no_install and not arguments.python:
        install(folder, arguments.programs)
    python = (arguments.python or python_of(folder)).absolute()
    launcher = Launcher(python, folder / "debian", arguments.device, arguments.time_limit)
    devices = find_devices(launcher, arguments.drivers)
    drivers = arguments.drivers + ([] if arguments.no_own else [OWN_CODE])

    report = Report([driver.name for driver in drivers])
    for program in arguments.programs:
        report.add(program.name, measure(launcher, program, drivers, devices))
        if arguments.json:
            arguments.json.write_text(json.dumps({"drivers": devices, **report.as_json()}, indent=1) + "\n")
    report.print_means()
    return int(any(row[drivers[0].name].failed for row in report.rows.values()))


if __name__ == "__main__":
    try:
        sys.exit(main())
    except (OSError, subprocess.CalledProcessError) as error:
        sys.exit(f"bench.programs: {error}")
