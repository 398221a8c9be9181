# Builds with what toolchain.sh has put into the build folder. Its compiler links against glibc 2.28.
set(toolchain ${CMAKE_BINARY_DIR}/toolchain)
cmake_host_system_information(RESULT machine QUERY OS_PLATFORM)

set(WEFT_PORTABLE ON)
set(CMAKE_C_COMPILER ${toolchain}/bin/${machine}-conda-linux-gnu-gcc)
set(CMAKE_CXX_COMPILER ${toolchain}/bin/${machine}-conda-linux-gnu-g++)
set(CMAKE_ASM_COMPILER ${CMAKE_C_COMPILER})
set(CMAKE_PREFIX_PATH ${toolchain})
set(CMAKE_INSTALL_LIBDIR lib CACHE PATH "")
set(LLVM_ROOT ${toolchain})
set(WEFT_TEST_PYTHON ${toolchain}/bin/python3)
include_directories(SYSTEM ${toolchain}/include)
add_link_options(-L${toolchain}/lib)
if(NOT EXISTS ${toolchain}/bin/mpicc)
    set(CMAKE_DISABLE_FIND_PACKAGE_MPI ON) # The system's MPI is built for the system's glibc.
endif()
