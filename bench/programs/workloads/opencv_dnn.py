"""Inference with ResNet-18 in OpenCV's DNN module. NumPy gives the right values."""

import os
from pathlib import Path

import cv2

from ..workload import Arrays, Setting, Workload, random_numbers


class ResNet(Workload):
    steps = 3
    tolerance = 1e-4

    @classmethod
    def prepare(cls, setting: Setting) -> Arrays:
        from .resnet import write_resnet  # The timed processes should not pay for importing ONNX.

        images = random_numbers().standard_normal((setting.size(1, 8), 3, 224, 224), "f")
        setting.save("data", {"images": images})
        return {"scores": write_resnet(setting.inputs / "resnet.onnx", images)}

    def __init__(self, setting: Setting) -> None:
        os.environ["OPENCV_OPENCL_DEVICE"] = (
            f":{setting.device.upper()}:0" if setting.uses_opencl else "disabled"
        )
        os.environ["OPENCV_DNN_OPENCL_ALLOW_ALL_DEVICES"] = "1"
        os.environ["OPENCV_OPENCL_RAISE_ERROR"] = "1"
        self.images = setting.load("data")["images"]
        self.network = cv2.dnn.readNetFromONNX(str(setting.inputs / "resnet.onnx"))
        self.network.setPreferableBackend(cv2.dnn.DNN_BACKEND_OPENCV)
        self.network.setPreferableTarget(
            cv2.dnn.DNN_TARGET_OPENCL if setting.uses_opencl else cv2.dnn.DNN_TARGET_CPU
        )

    def compute(self) -> Arrays:
        self.network.setInput(self.images)
        return {"scores": self.network.forward()}

    def ran_on(self, device_name: str) -> bool:
        """OpenCV falls back in silence, so its cache must also hold the convolutions' binaries."""
        binaries = Path(os.environ["XDG_CACHE_HOME"], "opencv").rglob("dnn--conv_layer_spatial*.bin")
        on_opencl = "OCV/OCL" in self.network.dump()
        return on_opencl and any(binaries) and device_name in cv2.ocl.Device.getDefault().name()
