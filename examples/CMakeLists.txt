# The examples, which find their kernels beside themselves. heat_mpi is built where there is MPI, and
# fluid_window where there is GLFW.
add_library(examples_common STATIC common.c)
target_link_libraries(examples_common PUBLIC OpenCL m)
add_custom_target(examples)

function(weft_example name)
    add_executable(${name} ${name}.c)
    target_link_libraries(${name} PRIVATE examples_common ${ARGN})
    add_dependencies(examples ${name})
endfunction()

set(programs list_platforms add_vectors matrix_product cooperative_matrices image_filters fluid cpu_and_gpu)
foreach(name IN LISTS programs)
    weft_example(${name})
endforeach()

find_package(MPI QUIET COMPONENTS C)
if(MPI_C_FOUND)
    weft_example(heat_mpi MPI::MPI_C)
endif()

if(WEFT_HAS_OPENGL)
    weft_example(fluid_window glfw OpenGL::GL OpenGL::GLX)
endif()

file(GLOB run_time_files CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.cl *.py)
foreach(file IN LISTS run_time_files)
    configure_file(${file} ${file} COPYONLY)
endforeach()

# For the tarball: cmake --install BUILD --component examples
install(TARGETS ${programs} DESTINATION examples COMPONENT examples EXCLUDE_FROM_ALL)
install(DIRECTORY ./ DESTINATION examples USE_SOURCE_PERMISSIONS COMPONENT examples EXCLUDE_FROM_ALL
    PATTERN CMakeLists.txt EXCLUDE)
