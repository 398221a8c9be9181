#!/usr/bin/env python3
"""Sums an array and takes its running totals with PyOpenCL, and compares both with NumPy.

Usage: sum_and_scan.py [cpu|gpu]
"""

import sys

import numpy
import pyopencl
import pyopencl.array
from pyopencl.scan import InclusiveScanKernel

kind = sys.argv[1] if len(sys.argv) > 1 else "default"
context = pyopencl.Context(dev_type=getattr(pyopencl.device_type, kind.upper()))
queue = pyopencl.CommandQueue(context)

numbers = numpy.arange(1_000_000, dtype=numpy.int64) % 1000
on_device = pyopencl.array.to_device(queue, numbers)

# PyOpenCL writes the kernels, and the driver compiles them.
total = pyopencl.array.sum(on_device).get()
InclusiveScanKernel(context, numpy.int64, "a + b", neutral="0")(on_device)

is_right = total == numbers.sum() and numpy.array_equal(on_device.get(), numbers.cumsum())
print(f"{queue.device.name}: the sum is {total}, and the results are {'right' if is_right else 'WRONG'}")
sys.exit(not is_right)
