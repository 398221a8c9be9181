"""Matrix, matrix-vector and dot products in CLBlast. NumPy gives the right values."""

import ctypes
from ctypes import byref, c_float, c_size_t

import numpy as np

from ..opencl import Device, Queue, call
from ..workload import Arrays, Setting, Workload, random_numbers

ROW_MAJOR, NO_TRANSPOSE = 101, 111


class Products(Workload):
    steps = 20
    tolerance = 1e-4

    @classmethod
    def prepare(cls, setting: Setting) -> Arrays:
        side = setting.size(512, 4096)
        a, b = random_numbers().random((2, side, side), "f") - 0.25
        setting.save("data", {"a": a, "b": b})
        return {"gemm": a @ b, "gemv": a @ b[0], "dot": np.array([np.vdot(a.astype(float), b)])}

    def __init__(self, setting: Setting) -> None:
        self.library = ctypes.CDLL("libclblast.so.1")
        self.device = Device(setting.device)
        self.queue = Queue(self.device)
        data = setting.load("data")
        self.side = len(data["a"])
        self.shapes = {"gemm": (self.side, self.side), "gemv": (self.side,), "dot": (1,)}
        data |= {name: np.zeros(shape, "f") for name, shape in self.shapes.items()}
        self.buffers = {name: self.queue.upload(array) for name, array in data.items()}

    def step(self) -> None:
        n, one, start = c_size_t(self.side), c_size_t(1), c_size_t(0)
        a, b, gemm, gemv, dot = ((self.buffers[name], start) for name in ("a", "b", "gemm", "gemv", "dot"))
        alpha, beta, end = c_float(1), c_float(0), (byref(self.queue.handle), None)
        layout = ROW_MAJOR, NO_TRANSPOSE
        call(
            self.library.CLBlastSgemm,
            *layout,
            NO_TRANSPOSE,
            n,
            n,
            n,
            alpha,
            *a,
            n,
            *b,
            n,
            beta,
            *gemm,
            n,
            *end,
        )
        call(self.library.CLBlastSgemv, *layout, n, n, alpha, *a, n, *b, one, beta, *gemv, one, *end)
        call(self.library.CLBlastSdot, c_size_t(self.side**2), *dot, *a, one, *b, one, *end)
        self.queue.finish()

    def compute(self) -> Arrays:
        self.step()
        results = {name: np.empty(shape, "f") for name, shape in self.shapes.items()}
        for name, result in results.items():
            self.queue.download(self.buffers[name], result)
        return results

    def ran_on(self, device_name: str) -> bool:
        return device_name == self.device.name
