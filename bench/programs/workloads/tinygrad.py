"""The forward pass of a transformer block in tinygrad. NumPy gives the right values."""

import os
from typing import Any

import numpy as np
from tinygrad import Device, Tensor, TinyJit

from ..workload import Arrays, Setting, Workload, random_numbers

HEADS = 8


def normalise(x: Any) -> Any:
    return (x - x.mean(-1, keepdims=True)) / np.sqrt(x.var(-1, keepdims=True) + 1e-5)


class TransformerBlock(Workload):
    steps = 10
    tolerance = 1e-4

    @classmethod
    def prepare(cls, setting: Setting) -> Arrays:
        tokens, width = setting.size(256, 2048), setting.size(512, 1024)
        random = random_numbers()
        shapes = dict.fromkeys(("query", "key", "value"), (width, width))
        shapes |= {"up": (width, 4 * width), "down": (4 * width, width)}
        data = {name: random.standard_normal(shape, "f") / shape[0] ** 0.5 for name, shape in shapes.items()}
        data["x"] = x = random.standard_normal((tokens, width), "f")
        setting.save("data", data)

        query, key, value = (
            (normalise(x) @ data[name]).reshape(tokens, HEADS, -1).swapaxes(0, 1)
            for name in ("query", "key", "value")
        )
        weights = np.exp(query @ key.swapaxes(1, 2) / (width / HEADS) ** 0.5)
        x = x + (weights / weights.sum(-1, keepdims=True) @ value).swapaxes(0, 1).reshape(x.shape)
        return {"output": x + np.maximum(normalise(x) @ data["up"], 0) @ data["down"]}

    def __init__(self, setting: Setting) -> None:
        # tinygrad compiles its own CPU code with Clang.
        os.environ["CC"] = os.environ.get("LLVM_ROOT", "/usr/lib/llvm-22") + "/bin/clang"
        device = "CL" if setting.uses_opencl else "CPU"
        self.data = {
            name: Tensor(array, device=device).realize() for name, array in setting.load("data").items()
        }
        self.block = TinyJit(self.forward)

    def forward(self, x: Any) -> Any:
        query, key, value = (
            (x.layernorm() @ self.data[name]).reshape(x.shape[0], HEADS, -1).transpose(0, 1)
            for name in ("query", "key", "value")
        )
        x = x + query.scaled_dot_product_attention(key, value).transpose(0, 1).reshape(x.shape)
        return (x + (x.layernorm() @ self.data["up"]).relu() @ self.data["down"]).realize()

    def compute(self) -> Arrays:
        self.output = self.block(self.data["x"])
        return {"output": self.output.numpy()}

    def ran_on(self, device_name: str) -> bool:
        return self.output.device == "CL" and device_name in Device["CL"].device_name
