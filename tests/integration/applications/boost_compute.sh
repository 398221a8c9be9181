# shellcheck shell=bash
# Packages: libboost-dev g++ ocl-icd-opencl-dev
c++ -w -DCL_TARGET_OPENCL_VERSION=300 "$APPLICATIONS/boost_compute.cpp" -o boost_compute -lOpenCL
BOOST_COMPUTE_DEFAULT_DEVICE_TYPE=${DEVICE^^} ./boost_compute
