#!/usr/bin/env python3
"""Checks that includes point one way: icd, runtime, devices, compiler, base.

Also checks that no back end or target is included by shared code, or by another of its kind.

Takes the files to check, as paths from the repository's root, which is the working folder.
"""

import os
import re
import sys
from fnmatch import fnmatchcase
from pathlib import Path

INCLUDE = re.compile(r'\s*#\s*include\s*[<"]([^">]+)[">]')
LLVM = ("llvm/*", "llvm-c/*", "clang/*")
EVERYONE = ("src/base/*", "include/*")
COMPILER = ("compiler/compiler.h", "compiler/target.h", "compiler/abi/*")

# What a folder may include besides its own files. The first folder that holds a file decides.
ALLOWED = {
    "icd/": ("runtime/*",),
    "runtime/": ("devices/device.h", "compiler/explanation.h", *COMPILER),
    "devices/": ("compiler/explanation.h", *COMPILER),
    "compiler/": LLVM,
    "src/base/": (),
    "src/cli/": (),
    "include/": (),
    "bench/sharing/": ("examples/common.h",),
    "bench/": (),
    "examples/": (),
    "tests/": ("compiler/*", "devices/*", "runtime/*", *LLVM),
}

# Every other folder directly below these is one back end or one target, which the rest may not include.
SHARED_FOLDERS = {"devices": ("common", "variants"), "compiler/targets": ("cpu", "gpu")}
# What a back end may also include. A target that is not a CPU has its interface in launch.h.
FOR_BACK_ENDS = ("compiler/targets/cpu/cpu.h", "compiler/targets/*/launch.h")


def plug_in_folder(path: str) -> str | None:
    """The folder of the back end or the target that a file belongs to, or None for shared code."""
    for parent, shared in SHARED_FOLDERS.items():
        match = re.match(rf"{parent}/([^/]+)/", path)
        if match and match[1] not in shared:
            return match[0]
    return None


def resolve(source: str, name: str) -> str | None:
    """The file's path from the root, the name itself for one of LLVM's, or None for a system header."""
    for folder in (
        os.path.dirname(source),
        "tests" if source.startswith("tests/") else ".",
        ".",
        "src",
        "include",
    ):
        if (path := Path(folder, name)).is_file():
            return os.path.normpath(path)
    return name if any(fnmatchcase(name, pattern) for pattern in LLVM) else None


def is_allowed(source: str, header: str) -> bool:
    folder = next((folder for folder in ALLOWED if source.startswith(folder)), None)
    if folder is None or header.startswith("src/base/arch/"):  # Only base/arch.h chooses among those.
        return False
    own, owner = plug_in_folder(source), plug_in_folder(header)
    if folder == "devices/" and own and any(fnmatchcase(header, pattern) for pattern in FOR_BACK_ENDS):
        return True
    if owner not in (None, own) and folder != "tests/":
        return False
    return any(fnmatchcase(header, pattern) for pattern in (f"{folder}*", *EVERYONE, *ALLOWED[folder]))


def main() -> int:
    status = 0
    for source in sys.argv[1:]:
        for number, line in enumerate(Path(source).read_text(errors="replace").splitlines(), 1):
            match = INCLUDE.match(line)
            header = resolve(source, match[1]) if match else None
            if header and not is_allowed(source, header):
                print(f"{source}:{number}: this layer may not include {header}")
                status = 1
    return status


if __name__ == "__main__":
    sys.exit(main())
