"""Multiplies two matrices on Weft, through PyOpenCL. With `overrun`, the kernel writes too far."""

import sys

import numpy as np
import pyopencl as cl
from pyopencl import array

SIZE = 64
SOURCE = """
kernel void multiply(global const float *a, global const float *b, global float *product)
{
    int column = get_global_id(0), row = get_global_id(1), size = get_global_size(0);
    float sum = 0;

    for (int i = 0; i < size; i++)
        sum += a[row * size + i] * b[i * size + column];
    product[row * size + column + OFFSET] = sum;
}
"""

overrun = sys.argv[1:] == ["overrun"]
(platform,) = [platform for platform in cl.get_platforms() if platform.name == "Weft"]
a, b = np.random.default_rng(1).integers(-9, 9, (2, SIZE, SIZE)).astype(np.float32)
for device in platform.get_devices():
    queue = cl.CommandQueue(cl.Context([device]))
    operands = [array.to_device(queue, matrix) for matrix in (a, b, np.zeros_like(a))]
    program = cl.Program(queue.context, SOURCE).build(f"-DOFFSET={int(overrun)}")
    program.multiply(queue, (SIZE, SIZE), None, *(operand.data for operand in operands))
    product = operands[2].get()
    if not overrun:
        np.testing.assert_array_equal(product, a @ b)
        print(f"{device.name}: the product is right")
