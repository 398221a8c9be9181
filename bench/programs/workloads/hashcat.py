"""Finds a seeded word from its MD5 sum with hashcat. A step is 10^9 hashes, at the reported rate."""

import hashlib
import json
import shutil
import subprocess
from pathlib import Path
from typing import Any

import numpy as np

from ..workload import Arrays, Setting, Workload, random_numbers

CRACKED, OUT_OF_TIME = 0, 4  # hashcat's exit statuses.
LENGTH = 5


class MaskAttack(Workload):
    steps = 0
    tolerance = 0

    @classmethod
    def prepare(cls, setting: Setting) -> Arrays:
        word = random_numbers().integers(ord("a"), ord("z") + 1, LENGTH, np.uint8)
        (setting.inputs / "sum").write_text(hashlib.md5(word.tobytes()).hexdigest())
        return {"word": word}

    def __init__(self, setting: Setting) -> None:
        """Outside /usr/bin, hashcat keeps its data and its cache beside itself, so each home gets a copy."""
        self.setting = setting
        self.program = Path.home() / "hashcat/hashcat"
        if not self.program.exists():
            self.program.parent.mkdir()
            shutil.copy(setting.debian / "usr/bin/hashcat", self.program)
            for entry in (setting.debian / "usr/share/hashcat").iterdir():
                self.program.with_name(entry.name).symlink_to(entry)

    def attack(self, mask: str, expected_status: int, *extra_options: str) -> Any:
        """Returns what hashcat's last status says of the device."""
        options = ["--attack-mode=3", "--hash-type=0", "--optimized-kernel-enable", "--backend-ignore-cuda"]
        options += [f"--opencl-device-types={2 if self.setting.device == 'gpu' else 1}", "--hwmon-disable"]
        options += ["--potfile-disable", "--restore-disable", "--status", "--status-json", *extra_options]
        process = subprocess.run(
            [self.program, *options, self.setting.inputs / "sum", mask], stdout=subprocess.PIPE, text=True
        )
        if process.returncode != expected_status:
            raise RuntimeError(f"{process.stdout}\nhashcat ended with status {process.returncode}")
        status = [line for line in process.stdout.splitlines() if '"devices"' in line][-1]
        (device,) = json.loads(status[status.index("{") :])["devices"]
        return device

    def compute(self) -> Arrays:
        found = Path.home() / "found"
        found.unlink(missing_ok=True)
        self.device = self.attack("?l" * LENGTH, CRACKED, f"--outfile={found}", "--outfile-format=2")
        return {"word": np.frombuffer(found.read_bytes().strip(), np.uint8)}

    def time_step(self) -> float:
        return 1e9 / float(self.attack("?a" * 8, OUT_OF_TIME, "--runtime=2")["speed"])

    def ran_on(self, device_name: str) -> bool:
        return device_name in self.device["device_name"]
