"""Compares OpenCV's OpenCL functions with its own CPU code, and its matrix product with NumPy's."""

import cv2
import numpy

assert cv2.ocl.useOpenCL()
picture = numpy.random.default_rng(1).integers(256, size=(256, 256), dtype=numpy.uint8)
for function in cv2.equalizeHist, cv2.integral, lambda image: cv2.medianBlur(image, 3):
    numpy.testing.assert_array_equal(function(cv2.UMat(picture)).get(), function(picture))

matrix = picture.astype(numpy.float32) / 255
on_device = cv2.UMat(matrix)
product = cv2.gemm(on_device, on_device, 1, on_device, 0).get()
numpy.testing.assert_allclose(product, matrix @ matrix, rtol=0, atol=1e-3)

# With cl_intel_subgroups, OpenCV reads whole tiles of 32 rows from the addend, even where it has fewer.
left, right, addend = (numpy.resize(matrix, shape) for shape in [(1010, 16), (16, 4096), (1010, 4096)])
product = cv2.gemm(cv2.UMat(left), cv2.UMat(right), 1, cv2.UMat(addend), 1).get()
numpy.testing.assert_allclose(product, left @ right + addend, rtol=0, atol=1e-3)
