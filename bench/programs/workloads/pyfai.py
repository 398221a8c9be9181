"""Azimuthal median filtering of a diffraction image in pyFAI. Its Cython code gives the right values."""

import numpy as np
import pyFAI

from ..workload import Arrays, Setting, Workload, random_numbers

BINS = 200


def integrator_for(setting: Setting) -> "pyFAI.integrator.azimuthal.AzimuthalIntegrator":
    detector = "Pilatus1M" if setting.device == "gpu" else "Pilatus100k"
    return pyFAI.load({"detector": detector, "dist": 0.1, "poni1": 0.02, "poni2": 0.04, "wavelength": 1e-10})


class MedianFilter(Workload):
    steps = 1
    tolerance = 1e-3

    @classmethod
    def prepare(cls, setting: Setting) -> Arrays:
        rings = 1000 + 500 * np.sin(integrator_for(setting).center_array(unit="q_nm^-1"))
        setting.save("data", {"image": random_numbers().normal(rings, 30).astype("f")})
        return cls(setting).compute()

    def __init__(self, setting: Setting) -> None:
        self.image = setting.load("data")["image"]
        self.integrator = integrator_for(setting)
        self.method = ("full", "csr", "opencl", (0, 0)) if setting.uses_opencl else ("full", "csr", "cython")

    def compute(self) -> Arrays:
        self.result = self.integrator.medfilt1d_ng(self.image, BINS, method=self.method)
        return {"intensity": self.result.intensity}

    def ran_on(self, device_name: str) -> bool:
        method = self.result.method
        return (
            method.impl_lower == "opencl"
            and device_name in self.integrator.engines[method].engine.ctx.devices[0].name
        )
