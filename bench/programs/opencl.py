"""The few OpenCL calls that the benchmark makes itself, through the system's ICD loader."""

import ctypes
from ctypes import byref, c_int, c_size_t, c_uint, c_uint64, c_void_p
from typing import Any

DEVICE_TYPES = {"cpu": 1 << 1, "gpu": 1 << 2}
DEVICE_NAME, DRIVER_VERSION = 0x102B, 0x102D
READ_WRITE, COPY_HOST_PTR = 1 << 0, 1 << 5


def call(function: Any, *arguments: Any) -> None:
    if status := function(*arguments):
        raise RuntimeError(f"error {status} from {function.__name__}")


def create(function: Any, *arguments: Any) -> c_void_p:
    status = c_int()
    function.restype = c_void_p
    handle = c_void_p(function(*arguments, byref(status)))
    if status.value:
        raise RuntimeError(f"error {status.value} from {function.__name__}")
    return handle


class Device:
    """The first device of a kind, on the only platform that the loader may list."""

    def __init__(self, kind: str) -> None:
        self.loader = ctypes.CDLL("libOpenCL.so.1")
        self.handle, platform, count = c_void_p(), c_void_p(), c_uint()
        call(self.loader.clGetPlatformIDs, 1, byref(platform), byref(count))
        if count.value != 1:
            raise RuntimeError(f"the ICD loader lists {count.value} drivers, not one")
        call(self.loader.clGetDeviceIDs, platform, c_uint64(DEVICE_TYPES[kind]), 1, byref(self.handle), None)
        self.name, self.driver_version = self.text(DEVICE_NAME), self.text(DRIVER_VERSION)

    def text(self, query: int) -> str:
        text = ctypes.create_string_buffer(1024)
        call(self.loader.clGetDeviceInfo, self.handle, query, c_size_t(len(text)), text, None)
        return text.value.decode().strip()


class Queue:
    def __init__(self, device: Device) -> None:
        self.loader = device.loader
        self.context = create(self.loader.clCreateContext, None, 1, byref(device.handle), None, None)
        self.handle = create(self.loader.clCreateCommandQueue, self.context, device.handle, c_uint64(0))

    def upload(self, array: Any) -> c_void_p:
        flags, size = c_uint64(READ_WRITE | COPY_HOST_PTR), c_size_t(array.nbytes)
        return create(self.loader.clCreateBuffer, self.context, flags, size, c_void_p(array.ctypes.data))

    def download(self, buffer: c_void_p, array: Any) -> None:
        region = c_size_t(0), c_size_t(array.nbytes), c_void_p(array.ctypes.data)
        call(self.loader.clEnqueueReadBuffer, self.handle, buffer, 1, *region, 0, None, None)

    def finish(self) -> None:
        call(self.loader.clFinish, self.handle)
