"""What the tests of the `weft` command share. Each is run as: NAME.py BUILD_FOLDER [TEST]..."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

BUILD = Path(sys.argv.pop(1)).resolve()
WEFT = BUILD / "weft"
# In a cross build, this starts the build's programs.
EMULATOR = [os.environ["TEST_EMULATOR"]] if "TEST_EMULATOR" in os.environ else []
CLIENT = BUILD / ("tests/emulated_cli_client" if EMULATOR else "tests/cli_client")
MOCK = {"LD_LIBRARY_PATH": str(BUILD / "tests/mock")}

COUNTER = "kernel void count(global int *a) { a[get_global_id(0)] += 1; }\n"

needs_spawn_errors = unittest.skipIf(EMULATOR, "under QEMU, posix_spawn succeeds for any program")


class Case(unittest.TestCase):
    def setUp(self):
        self.folder = Path(tempfile.mkdtemp(prefix='weft "größe" '))
        self.addCleanup(shutil.rmtree, self.folder)
        (self.folder / "tmp").mkdir()
        self.environment = {name: value for name, value in os.environ.items() if not name.startswith("WEFT_")}
        self.environment |= {
            "XDG_CACHE_HOME": str(self.folder / "cache"),
            "OCL_ICD_VENDORS": f"{self.folder}/",
            "TMPDIR": str(self.folder / "tmp"),
            "TERM": "xterm",
            "NO_COLOR": "",
        }

    def write(self, name, text):
        path = self.folder / name
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return path

    def weft(self, *words, status=0, settings=None, command=WEFT):
        result = subprocess.run(
            [*EMULATOR, command, *words],
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            cwd=self.folder,
            env=self.environment | (settings or {}),
            check=False,
        )
        self.assertEqual(result.returncode, status, result.stdout + result.stderr)
        self.assertNotIn("\033", result.stdout + result.stderr)
        self.assertEqual(list((self.folder / "tmp").iterdir()), [])
        return result

    def report(self, verb, *words, **options):
        return json.loads(self.weft(verb, "--json", *words, **options).stdout)

    def client(self, source, count=1, kind="cpu"):
        return ["--", CLIENT, kind, self.write("client.cl", source), str(count)]

    def assemble(self, text):
        """Returns the words that run the client on a module."""
        words = ["spirv-as", "--target-env", "spv1.0", self.write("k.s", text), "-o", self.folder / "k.spv"]
        subprocess.run(words, check=True)
        return ["--", CLIENT, "cpu", "k.spv", "1"]
