"""Installs the programs into a folder: PyPI's packages in venv/, and Debian's, unpacked, in debian/."""

import subprocess
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

from .catalogue import Program


def python_of(folder: Path) -> Path:
    return folder / "venv/bin/python"


def install_from_pypi(folder: Path, packages: list[str]) -> None:
    constraints = Path(__file__).with_name("constraints.txt")
    if not python_of(folder).exists():
        subprocess.run([sys.executable, "-m", "venv", folder / "venv"], check=True)
    options = ["--quiet", "--disable-pip-version-check", "--only-binary=:all:", f"--constraint={constraints}"]
    subprocess.run([python_of(folder), "-m", "pip", "install", *options, *packages], check=True)


def install_from_debian(folder: Path, package: str) -> None:
    record = folder / "debian" / f"{package}.unpacked"
    if record.exists():
        return
    with tempfile.TemporaryDirectory() as downloads:
        subprocess.run(["apt-get", "download", "-qq", package], cwd=downloads, check=True)
        (archive,) = Path(downloads).iterdir()
        subprocess.run(["dpkg-deb", "--extract", archive, folder / "debian"], check=True)
    record.touch()


def install(folder: Path, programs: Sequence[Program]) -> None:
    print(f"Installing what is missing in {folder}", flush=True)
    install_from_pypi(folder, sorted({"numpy"}.union(*(program.pypi for program in programs))))
    for program in programs:
        for package in program.debian:
            install_from_debian(folder, package)
