# The benchmark, which finds its kernels beside itself. The target bench_spirv compiles them to SPIR-V.
file(GLOB sources CONFIGURE_DEPENDS *.c rows/*.c)
add_executable(bench ${sources})
target_include_directories(bench PRIVATE . ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(bench PRIVATE OpenCL m)

file(GLOB kernels CONFIGURE_DEPENDS kernels/*.cl)
foreach(kernel IN LISTS kernels)
    cmake_path(GET kernel STEM name)
    configure_file(${kernel} kernels/${name}.cl COPYONLY)
    add_custom_command(OUTPUT kernels/${name}.spv DEPENDS ${kernel}
        COMMAND ${LLVM_ROOT}/bin/clang --target=spirv64 -cl-std=CL1.2 -O0 -c ${kernel} -o kernels/${name}.spv)
    list(APPEND modules kernels/${name}.spv)
endforeach()
add_custom_target(bench_spirv DEPENDS ${modules})

if(WEFT_HAS_OPENGL)
    add_executable(bench_sharing sharing/frames.c)
    target_include_directories(bench_sharing PRIVATE ${PROJECT_SOURCE_DIR})
    target_link_libraries(bench_sharing PRIVATE examples_common glfw OpenGL::OpenGL OpenGL::EGL OpenGL::GLX)
endif()

# These two serve model/model.py. The plugin runs inside QEMU, so the script compiles it.
list(FILTER sources INCLUDE REGEX "/(data|job|verify|rows/[a-z_]+)\\.c$")
add_executable(bench_model EXCLUDE_FROM_ALL model/launch.c ${sources})
target_include_directories(bench_model PRIVATE . ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(bench_model PRIVATE OpenCL m)
add_library(bench_model_plugin OBJECT EXCLUDE_FROM_ALL model/plugin.c) # Never built: it is for the linters.

add_test(NAME bench_kernels_verify COMMAND bench --small --rounds 1 --only kernels,runtime weft=${PROJECT_BINARY_DIR}/vendors)
set_tests_properties(bench_kernels_verify PROPERTIES ENVIRONMENT WEFT_VERIFY=1)
add_test(NAME bench_whole_runs_verify COMMAND bench --small --quick --only runs weft=${PROJECT_BINARY_DIR}/vendors)
set_tests_properties(bench_whole_runs_verify PROPERTIES LABELS slow_with_sanitizer)
