"""Builds ResNet-18 with seeded weights as an ONNX graph, and evaluates each new layer with NumPy."""

from pathlib import Path
from typing import Any

import numpy as np
import onnx
from numpy.lib.stride_tricks import sliding_window_view
from onnx import helper, numpy_helper

from ..workload import random_numbers


def windows(x: Any, size: int, stride: int) -> Any:
    padded = np.pad(x, [(0, 0), (0, 0), (size // 2,) * 2, (size // 2,) * 2])
    return sliding_window_view(padded, (size, size), (2, 3))[:, :, ::stride, ::stride]


def window_attributes(size: int, stride: int) -> dict[str, list[int]]:
    return {"kernel_shape": [size] * 2, "strides": [stride] * 2, "pads": [size // 2] * 4}


class Graph:
    def __init__(self, images: Any) -> None:
        self.random = random_numbers()
        self.values = {"images": images}
        self.nodes: list[Any] = []
        self.weights: list[Any] = []

    def weight(self, shape: tuple[int, ...], scale: float) -> str:
        name = f"weight{len(self.weights)}"
        self.values[name] = self.random.standard_normal(shape, "f") * scale
        self.weights.append(numpy_helper.from_array(self.values[name], name))
        return name

    def node(self, operator: str, inputs: list[str], value: Any, **attributes: Any) -> str:
        name = f"node{len(self.nodes)}"
        self.nodes.append(helper.make_node(operator, inputs, [name], **attributes))
        self.values[name] = value
        return name

    def convolve(self, x: str, planes: int, size: int, stride: int) -> str:
        depth = self.values[x].shape[1]
        kernel = self.weight((planes, depth, size, size), (depth * size * size) ** -0.5)
        bias = self.weight((planes,), 0.1)
        sums = np.tensordot(
            windows(self.values[x], size, stride), self.values[kernel], ((1, 4, 5), (1, 2, 3))
        )
        value = (sums + self.values[bias]).transpose(0, 3, 1, 2)
        return self.node("Conv", [x, kernel, bias], value, **window_attributes(size, stride))

    def rectify(self, x: str) -> str:
        return self.node("Relu", [x], np.maximum(self.values[x], 0))

    def block(self, x: str, planes: int, stride: int) -> str:
        y = self.convolve(self.rectify(self.convolve(x, planes, 3, stride)), planes, 3, 1)
        shortcut = x if stride == 1 else self.convolve(x, planes, 1, stride)
        return self.rectify(self.node("Add", [y, shortcut], self.values[y] + self.values[shortcut]))


def write_resnet(path: Path, images: Any) -> Any:
    """Writes the network, and returns its output for the images."""
    graph = Graph(images)
    x = graph.rectify(graph.convolve("images", 64, 7, 2))
    x = graph.node("MaxPool", [x], windows(graph.values[x], 3, 2).max((4, 5)), **window_attributes(3, 2))
    for planes, stride in (64, 1), (128, 2), (256, 2), (512, 2):
        x = graph.block(graph.block(x, planes, stride), planes, 1)
    x = graph.node("GlobalAveragePool", [x], graph.values[x].mean((2, 3), keepdims=True))
    x = graph.node("Flatten", [x], graph.values[x][:, :, 0, 0])
    weight, bias = graph.weight((1000, 512), 512**-0.5), graph.weight((1000,), 0.1)
    scores = graph.values[x] @ graph.values[weight].T + graph.values[bias]
    x = graph.node("Gemm", [x, weight, bias], scores, transB=1)

    first, last = (
        helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, graph.values[name].shape)
        for name in ("images", x)
    )
    network = helper.make_graph(graph.nodes, "resnet18", [first], [last], graph.weights)
    onnx.save(helper.make_model(network, opset_imports=[helper.make_opsetid("", 13)]), path)
    return scores
