"""The build back end (PEP 517) that pip calls, in the root of the source tree."""

import os
import re
import shutil
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path

from make_wheel import NAME, metadata


def version() -> str:
    return str(re.findall(r"project\(weft VERSION (\S+)", Path("CMakeLists.txt").read_text())[0])


def build_wheel(
    wheel_directory: str, config_settings: object = None, metadata_directory: object = None
) -> str:
    # This Python has py-rattler, which installs the toolchain for a user who has no conda.
    environment = {**os.environ, "PYTHON": sys.executable}
    subprocess.run(["packaging/package.sh", "build", "wheel"], env=environment, check=True)
    (wheel,) = Path("build/packages").glob(f"{NAME}-{version()}-*.whl")
    shutil.copy(wheel, wheel_directory)
    return wheel.name


def build_sdist(sdist_directory: str, config_settings: object = None) -> str:
    name = f"{NAME}-{version()}"
    files = subprocess.run(["git", "ls-files"], stdout=subprocess.PIPE, text=True, check=True).stdout
    with tarfile.open(Path(sdist_directory, f"{name}.tar.gz"), "w:gz") as archive:
        for file in files.splitlines():
            archive.add(file, f"{name}/{file}")
        with tempfile.TemporaryDirectory() as folder:
            information = Path(folder, "PKG-INFO")
            information.write_text(metadata(version(), []))
            archive.add(information, f"{name}/PKG-INFO")
    return f"{name}.tar.gz"
