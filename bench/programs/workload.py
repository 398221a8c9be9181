"""What the module of each program provides."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from time import perf_counter
from typing import Any

import numpy as np

Arrays = dict[str, Any]  # NumPy arrays by name.


@dataclass(frozen=True)
class Setting:
    device: str  # "cpu" or "gpu". It also chooses the sizes, so that all columns do the same work.
    uses_opencl: bool  # False for the program's own CPU code.
    inputs: Path  # The folder that `prepare` fills.
    debian: Path  # The root of the unpacked Debian packages.

    def size(self, cpu: int, gpu: int) -> int:
        return gpu if self.device == "gpu" else cpu

    def save(self, name: str, arrays: Arrays) -> None:
        np.savez(self.inputs / f"{name}.npz", **arrays)

    def load(self, name: str) -> Arrays:
        return dict(np.load(self.inputs / f"{name}.npz"))


def random_numbers() -> Any:
    return np.random.default_rng(1)


def seconds_of(work: Callable[[], object]) -> float:
    start = perf_counter()
    work()
    return perf_counter() - start


class Workload(ABC):
    """One use of a program. A short run is the constructor, `compute`, `steps` steps and `compute` again."""

    steps: int
    tolerance: float  # The largest error allowed, relative to the largest expected value of that array.

    @classmethod
    @abstractmethod
    def prepare(cls, setting: Setting) -> Arrays:
        """Writes the inputs and returns what `compute` must give. This is not timed, and has no OpenCL."""

    @abstractmethod
    def __init__(self, setting: Setting) -> None: ...

    @abstractmethod
    def compute(self) -> Arrays:
        """Computes the result that is checked, and brings it to the host."""

    @abstractmethod
    def ran_on(self, device_name: str) -> bool:
        """Tells whether the program used that OpenCL device, and did not fall back to its own code."""

    def step(self) -> None:
        """Does one unit of steady work, and waits for it."""
        self.compute()

    def time_step(self) -> float:
        return seconds_of(self.step)

    def operations(self) -> dict[str, Callable[[], object]]:
        """Returns the parts of a step that are also timed one by one. Each waits for its work."""
        return {}
