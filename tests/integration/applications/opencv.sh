# shellcheck shell=bash
# Packages: python3-opencv
# OpenCV silently falls back to its CPU code, so each function must also have left a program binary.
binaries=$XDG_CACHE_HOME/opencv
mkdir -p "$binaries"
OPENCV_OPENCL_DEVICE=:${DEVICE^^}:0 OPENCV_OPENCL_RAISE_ERROR=1 OPENCV_OPENCL_CACHE_DIR=$binaries \
    /usr/bin/python3 -B "$APPLICATIONS/opencv.py"
for name in histogram integral median gemm; do
    ls "$binaries"/*/*"$name"*
done
