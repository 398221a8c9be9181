"""A blur and a histogram in Halide, scheduled for each target. NumPy gives the right values."""

import os
from typing import Any

import halide as hl
import numpy as np

from ..workload import Arrays, Setting, Workload, random_numbers

BINS = 256


def blur(image: Any, for_opencl: bool) -> Any:
    x, y, inner_x, inner_y = (hl.Var(name) for name in ("x", "y", "inner_x", "inner_y"))
    across, blurred = hl.Func("across"), hl.Func("blurred")
    across[x, y] = hl.u16(image[x, y]) + image[x + 1, y] + image[x + 2, y]
    blurred[x, y] = hl.u8((across[x, y] + across[x, y + 1] + across[x, y + 2]) / 9)
    if for_opencl:
        blurred.gpu_tile(x, y, inner_x, inner_y, 32, 8)
        across.compute_at(blurred, x).gpu_threads(x, y)
    else:
        blurred.split(y, y, inner_y, 32).parallel(y).vectorize(x, 32)
        across.store_at(blurred, y).compute_at(blurred, inner_y).vectorize(x, 32)
    return blurred


def histogram(image: Any, for_opencl: bool) -> Any:
    value, inner, strip = hl.Var("value"), hl.Var("inner"), hl.Var("strip")
    outer_pixel, inner_pixel = hl.RVar("outer_pixel"), hl.RVar("inner_pixel")
    pixel = hl.RDom([(0, image.width()), (0, image.height())])
    counts = hl.Func("counts")
    counts[value] = 0
    counts[hl.i32(image[pixel.x, pixel.y])] += 1
    if for_opencl:
        counts.gpu_tile(value, inner, 64)
        update = counts.update().atomic().split(pixel.x, outer_pixel, inner_pixel, 64)
        update.gpu_blocks(outer_pixel, pixel.y).gpu_threads(inner_pixel)
    else:
        partial = counts.update().split(pixel.y, outer_pixel, inner_pixel, 64).rfactor(outer_pixel, strip)
        partial.compute_root().update().parallel(strip)
    return counts


class BlurAndHistogram(Workload):
    steps = 20
    tolerance = 0

    @classmethod
    def prepare(cls, setting: Setting) -> Arrays:
        side = setting.size(2048, 4096)
        image = random_numbers().integers(0, BINS, (side, side), np.uint8)
        setting.save("data", {"image": image})
        wide = image.astype(np.uint16)
        across = wide[:, :-2] + wide[:, 1:-1] + wide[:, 2:]
        blurred = (across[:-2] + across[1:-1] + across[2:]) // 9
        return {"blurred": blurred.astype(np.uint8), "counts": np.bincount(image.ravel())}

    def __init__(self, setting: Setting) -> None:
        os.environ["HL_OCL_DEVICE_TYPE"] = setting.device
        self.target = hl.Target("host-opencl" if setting.uses_opencl else "host")
        self.pixels = setting.load("data")["image"]
        image = hl.Buffer(self.pixels)
        image.set_host_dirty()
        self.pipelines = {
            "blurred": blur(image, setting.uses_opencl),
            "counts": histogram(image, setting.uses_opencl),
        }
        self.outputs = {
            "blurred": hl.Buffer(hl.UInt(8), [image.width() - 2, image.height() - 2]),
            "counts": hl.Buffer(hl.Int(32), [BINS]),
        }

    def step(self) -> None:
        for name, pipeline in self.pipelines.items():
            pipeline.realize(self.outputs[name], self.target)
        for output in self.outputs.values():
            output.device_sync()

    def compute(self) -> Arrays:
        self.step()
        self.was_on_device = all(output.device_dirty() for output in self.outputs.values())
        for output in self.outputs.values():
            output.copy_to_host()
        return {name: np.array(output) for name, output in self.outputs.items()}

    def ran_on(self, device_name: str) -> bool:
        """Halide does not name its device, but the loader lists only one driver."""
        return self.was_on_device
