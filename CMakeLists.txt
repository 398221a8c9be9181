cmake_minimum_required(VERSION 3.25)
if(EXISTS ${CMAKE_BINARY_DIR}/toolchain)
    include(scripts/toolchain.cmake)
endif()
project(weft VERSION 2.0.0 LANGUAGES C CXX ASM)

option(BUILD_TESTING "Build the tests, examples and benchmark, which need cmocka and an ICD loader" ON)
option(WEFT_WERROR "Treat the compiler's warnings as errors" OFF)

if(NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_C_FLAGS_RELEASE "-O2")
set(CMAKE_CXX_FLAGS_RELEASE "-O1")
set(CMAKE_C_STANDARD 11)
set(CMAKE_CXX_STANDARD 17)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
add_compile_options(-Wall -Wextra $<$<BOOL:${WEFT_WERROR}>:-Werror> -ffunction-sections -fdata-sections)
include(src/base/arch/${CMAKE_SYSTEM_PROCESSOR}.cmake OPTIONAL)
add_compile_definitions(_GNU_SOURCE CL_TARGET_OPENCL_VERSION=300)
add_compile_definitions(WEFT_ARCH_HEADER="base/arch/${CMAKE_SYSTEM_PROCESSOR}.h")
include_directories(include)
link_libraries(pthread dl) # These are libraries of their own before glibc 2.34.

set(LLVM_ROOT /usr/lib/llvm-22 CACHE PATH "Where LLVM and Clang 22 are installed")
set(llvm_for_host ${CMAKE_SYSROOT}${LLVM_ROOT}) # A cross build links this copy, and runs the tools of the other.

# A layer is an object library of the C and C++ files below a folder.
function(weft_layer name folder)
    file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folder}/*.c ${folder}/*.cpp)
    add_library(${name} OBJECT ${sources})
    target_include_directories(${name} PUBLIC ${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/src)
    target_compile_options(${name} PRIVATE -fno-semantic-interposition)
    target_compile_definitions(${name} PRIVATE WEFT_VERSION="${PROJECT_VERSION}")
endfunction()

weft_layer(weft_base src/base)
add_subdirectory(compiler)
add_subdirectory(devices)
weft_layer(weft_runtime runtime)
weft_layer(weft_icd icd)

# Makes an OpenCL driver with the back ends that follow `vendors`, and its ICD file in that folder.
function(weft_driver name vendors)
    add_library(${name} SHARED)
    target_link_libraries(${name} PRIVATE weft_icd weft_runtime weft_devices)
    weft_link_backends(${name} ${ARGN})
    target_link_libraries(${name} PRIVATE weft_compiler weft_base)
    target_link_options(${name} PRIVATE
        LINKER:-Bsymbolic LINKER:-z,nodelete LINKER:-z,defs
        # With these two, loading touches fewer pages. Packed relocations need glibc 2.36.
        LINKER:-z,keep-text-section-prefix $<$<NOT:$<BOOL:${WEFT_PORTABLE}>>:LINKER:-z,pack-relative-relocs>
        LINKER:--version-script=${PROJECT_SOURCE_DIR}/icd/exports.map)
    set_target_properties(${name} PROPERTIES LINK_DEPENDS ${PROJECT_SOURCE_DIR}/icd/exports.map)
    file(GENERATE OUTPUT ${vendors}/weft.icd CONTENT "$<TARGET_FILE:${name}>\n")
endfunction()

weft_driver(weft vendors ${WEFT_ENABLED_BACKENDS})

add_subdirectory(src/cli)

if(BUILD_TESTING)
    enable_testing()
    # The system's OpenGL may need a newer C library than a portable build links with.
    if(NOT WEFT_PORTABLE)
        find_package(OpenGL QUIET COMPONENTS OpenGL EGL GLX)
        find_package(glfw3 QUIET)
    endif()
    if(OpenGL_EGL_FOUND AND OpenGL_GLX_FOUND AND glfw3_FOUND)
        set(WEFT_HAS_OPENGL ON)
    endif()
    add_subdirectory(examples)
    add_subdirectory(bench)
    add_subdirectory(tests)
endif()
add_subdirectory(packaging)
