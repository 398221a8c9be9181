"""Installs packages from conda-forge with py-rattler: conda_install.py PREFIX PACKAGE..."""

import asyncio
import sys
from pathlib import Path

import rattler


async def install(prefix: Path, packages: list[str]) -> None:
    present = [rattler.PrefixRecord.from_path(path) for path in prefix.glob("conda-meta/*.json")]
    records = await rattler.solve(
        ["conda-forge"], packages, locked_packages=present, virtual_packages=rattler.VirtualPackage.detect()
    )
    await rattler.install(records, prefix, show_progress=sys.stderr.isatty())


if __name__ == "__main__":
    asyncio.run(install(Path(sys.argv[1]), sys.argv[2:]))
