"""Packs a staged installation as a wheel: make_wheel.py STAGE VERSION PLATFORM_TAG OUTPUT_FOLDER"""

import base64
import hashlib
import stat
import sys
import zipfile
from pathlib import Path

NAME = "weft_opencl"
HERE = Path(__file__).parent
LICENCE = (
    "MIT AND Apache-2.0 AND Apache-2.0 WITH LLVM-exception AND BSD-3-Clause AND Zlib"
    " AND GPL-3.0-or-later WITH GCC-exception-3.1"
)

# The loader in PyOpenCL's wheel reads the .icd files beside it, and dlopen expands $ORIGIN to that folder.
ICD_PATH = "pyopencl/.libs/weft.icd"
ICD_TEXT = f"$ORIGIN/../../{NAME}/lib/libweft.so\n"


def metadata(version: str, licence_files: list[str]) -> str:
    fields = [
        "Metadata-Version: 2.4",
        "Name: weft-opencl",
        f"Version: {version}",
        "Summary: OpenCL driver for CPUs and NVIDIA GPUs",
        f"License-Expression: {LICENCE}",
        *(f"License-File: {name}" for name in licence_files),
        "Requires-Python: >=3.8",
        # Without PyOpenCL, the folder of the .icd file could be imported as an empty package of that name.
        "Requires-Dist: pyopencl",
        "Description-Content-Type: text/plain",
    ]
    return "\n".join([*fields, "", (HERE.parent / "description.txt").read_text()])


def files_below(folder: Path) -> dict[str, bytes]:
    paths = sorted(path for path in folder.rglob("*") if path.is_file())
    return {str(path.relative_to(folder)): path.read_bytes() for path in paths}


def record_line(name: str, contents: bytes) -> str:
    digest = base64.urlsafe_b64encode(hashlib.sha256(contents).digest()).rstrip(b"=").decode()
    return f"{name},sha256={digest},{len(contents)}\n"


def wheel_contents(stage: Path, version: str, tag: str) -> dict[str, bytes]:
    information = f"{NAME}-{version}.dist-info"
    staged = files_below(stage)
    licences = {
        name.removeprefix("share/doc/weft/"): contents
        for name, contents in staged.items()
        if name.startswith(("share/doc/weft/LICENSE", "share/doc/weft/third-party/"))
    }
    texts = {
        ICD_PATH: ICD_TEXT,
        f"{NAME}/__main__.py": (HERE / NAME / "__main__.py").read_text(),
        f"{NAME}/__init__.py": "",
        f"{information}/METADATA": metadata(version, list(licences)),
        f"{information}/WHEEL": f"Wheel-Version: 1.0\nGenerator: weft\nRoot-Is-Purelib: false\nTag: {tag}\n",
        f"{information}/entry_points.txt": f"[console_scripts]\nweft = {NAME}.__main__:main\n",
    }
    files = {
        f"{NAME}/{name}": staged[name] for name in staged if name.startswith(("bin/", "lib/", "include/"))
    }
    files |= {name: text.encode() for name, text in texts.items()}
    files |= {f"{information}/licenses/{name}": contents for name, contents in licences.items()}
    record = "".join(record_line(name, contents) for name, contents in files.items())
    return files | {f"{information}/RECORD": f"{record}{information}/RECORD,,\n".encode()}


def main(stage: str, version: str, platform: str, output: str) -> None:
    tag = f"py3-none-{platform}"
    with zipfile.ZipFile(Path(output, f"{NAME}-{version}-{tag}.whl"), "w") as wheel:
        for name, contents in wheel_contents(Path(stage), version, tag).items():
            entry = zipfile.ZipInfo(name)
            entry.external_attr = (stat.S_IFREG | (0o755 if contents.startswith(b"\x7fELF") else 0o644)) << 16
            wheel.writestr(entry, contents, zipfile.ZIP_DEFLATED)


if __name__ == "__main__":
    main(*sys.argv[1:])
