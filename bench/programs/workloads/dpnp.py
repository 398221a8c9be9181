"""Everyday array operations in dpnp, whose kernels are SYCL. The same calls in NumPy give the right values.

Matrix products, FFTs and random numbers are left out, because on a CPU oneMKL runs them without the driver.
"""

from collections.abc import Callable
from functools import partial
from types import SimpleNamespace
from typing import Any

import dpctl
import dpnp
import numpy as np

from ..workload import Arrays, Setting, Workload, random_numbers

# Each operation takes the module, dpnp or NumPy, and the arrays that `prepare` makes.
OPERATIONS: dict[str, Callable[[Any, Any], Any]] = {
    "arange": lambda xp, d: xp.arange(d.x.size, dtype="i4"),
    "add_scalar": lambda xp, d: d.x + 1,
    "polynomial": lambda xp, d: (d.x * 2 + d.y) * d.x - d.y,
    "add_row": lambda xp, d: d.matrix + d.matrix[0],
    "add_strided": lambda xp, d: d.x[::2] + d.y[1::2],
    "exp": lambda xp, d: xp.exp(d.x),
    "sin_strided": lambda xp, d: xp.sin(d.x[::2]),
    "integer_modulo": lambda xp, d: d.indices % 7,
    "astype": lambda xp, d: d.x.astype("f8"),
    "where": lambda xp, d: xp.where(d.x > 0, d.x, d.y),
    "clip": lambda xp, d: xp.clip(d.x, -1, 1),
    "transpose": lambda xp, d: xp.ascontiguousarray(d.matrix.T),
    "concatenate": lambda xp, d: xp.concatenate((d.x, d.y)),
    "roll": lambda xp, d: xp.roll(d.matrix, 5, axis=1),
    "sum": lambda xp, d: xp.sum(d.matrix),
    "sum_rows": lambda xp, d: xp.sum(d.matrix, axis=1),
    "sum_columns": lambda xp, d: xp.sum(d.matrix, axis=0),
    "max": lambda xp, d: xp.max(d.x),
    "argmax": lambda xp, d: xp.argmax(d.x),
    "std": lambda xp, d: xp.std(d.x),
    "all": lambda xp, d: xp.all(d.x < 100),
    "cumsum": lambda xp, d: xp.cumsum(d.indices),
    "sort": lambda xp, d: xp.sort(d.few),
    "sort_int16": lambda xp, d: xp.sort(d.shorts),
    "argsort": lambda xp, d: xp.argsort(d.few, stable=True),
    "unique": lambda xp, d: xp.unique(d.shorts),
    "searchsorted": lambda xp, d: xp.searchsorted(d.ordered, d.few),
    "take": lambda xp, d: xp.take(d.x, d.indices),
    "mask": lambda xp, d: d.x[d.y > 0],
    "nonzero": lambda xp, d: xp.nonzero(d.x > 1)[0],
    "histogram": lambda xp, d: xp.histogram(d.x, bins=64, range=(-4, 4))[0],
    "convolve": lambda xp, d: xp.convolve(d.x, d.y[:15]),
    "integer_matmul": lambda xp, d: d.square @ d.square,
}


class EverydayOperations(Workload):
    steps = 2
    tolerance = 1e-4

    @classmethod
    def prepare(cls, setting: Setting) -> Arrays:
        side, random = setting.size(1024, 4096), random_numbers()
        count = side * side
        few = random.standard_normal(count // 4, "f")
        data = {
            "x": random.standard_normal(count, "f"),
            "y": random.standard_normal(count, "f"),
            "matrix": random.random((side, side), "f"),
            "indices": random.integers(0, count, count, "i4"),
            "few": few,
            "ordered": np.sort(few),
            "shorts": random.integers(-30000, 30000, count // 4, "i2"),
            "square": random.integers(-9, 9, (side // 4, side // 4), "i4"),
        }
        setting.save("data", data)
        return {name: operation(np, SimpleNamespace(**data)) for name, operation in OPERATIONS.items()}

    def __init__(self, setting: Setting) -> None:
        self.data = SimpleNamespace(
            **{name: dpnp.asarray(array) for name, array in setting.load("data").items()}
        )

    def run(self, name: str) -> Any:
        result = OPERATIONS[name](dpnp, self.data)
        result.sycl_queue.wait()
        return result

    def compute(self) -> Arrays:
        return {name: self.run(name).asnumpy() for name in OPERATIONS}

    def step(self) -> None:
        for name in OPERATIONS:
            self.run(name)

    def operations(self) -> dict[str, Callable[[], object]]:
        return {name: partial(self.run, name) for name in OPERATIONS}

    def ran_on(self, device_name: str) -> bool:
        # dpnp's packages include an OpenCL driver, which must not have been listed beside the chosen one.
        return len(dpctl.get_platforms()) == 1 and device_name in self.data.x.sycl_device.name
