#!/usr/bin/env python3
"""Checks that includes point one way: icd, runtime, devices, compiler, base.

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
COMPILER = ("compiler/compiler.h", "compiler/target.h", "compiler/*abi.h")
LAYOUTS = ("compiler/abi/pipe_layout.h", "compiler/abi/texel.h")  # shared with the built-ins

# What a folder may include besides its own files. The first folder that holds a file decides.
ALLOWED = {
    "icd/": ("runtime/*",),
    "runtime/": ("devices/device.h", "compiler/explanation.h", *COMPILER, *LAYOUTS),
    "devices/cpu/": ("devices/*.h", "compiler/targets/cpu/cpu.h", *COMPILER, *LAYOUTS),
    "devices/cuda/": ("devices/*.h", "compiler/targets/nvptx/launch.h", *COMPILER, *LAYOUTS),
    "devices/": COMPILER,
    "compiler/": LLVM,
    "src/base/": (),
    "src/cli/": (),
    "include/": (),
    "bench/": (),
    "examples/": (),
    "tests/": ("compiler/*", "devices/*", *LLVM),
}
FORBIDDEN = {"devices/cpu/": "devices/cuda/*", "devices/cuda/": "devices/cpu/*"}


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
    if folder is None or fnmatchcase(header, FORBIDDEN.get(folder, "")):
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
