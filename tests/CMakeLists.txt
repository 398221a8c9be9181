# Every tests/AREA/NAME.c becomes the program build/tests/AREA_NAME, a client of the ICD loader. A folder
# that has its own CMakeLists.txt is built by that instead. tests/AREA/data/ is copied beside the programs.
find_package(cmocka REQUIRED)
find_package(Threads REQUIRED)

file(GLOB support_sources CONFIGURE_DEPENDS support/*.c)
add_library(test_support STATIC ${support_sources})
target_include_directories(test_support PUBLIC . ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(test_support PUBLIC cmocka OpenCL Threads::Threads m ${CMAKE_DL_LIBS})

# Tests leave the sources of their GPU kernels in this folder, for gpu_ptx to compile after them.
set(kernel_folder ${PROJECT_BINARY_DIR}/tests/kernels)
add_test(NAME clear_kernel_folder COMMAND ${CMAKE_COMMAND} -E rm -rf ${kernel_folder})
set_tests_properties(clear_kernel_folder PROPERTIES FIXTURES_SETUP empty_kernel_folder)

# Builds a test program from the sources that follow `name`, and registers it.
function(weft_test name)
    add_executable(${name} ${ARGN})
    target_link_libraries(${name} PRIVATE test_support)
    set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
    add_test(NAME ${name} COMMAND ${name})
    set_tests_properties(${name} PROPERTIES TIMEOUT 600 SKIP_RETURN_CODE 77
        ENVIRONMENT TEST_KERNELS=${kernel_folder} FIXTURES_REQUIRED empty_kernel_folder FIXTURES_SETUP test_kernels)
endfunction()

file(GLOB data_files CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} */data/*)
foreach(file IN LISTS data_files)
    string(REPLACE "/data/" "/" copy ${file})
    configure_file(${file} data/${copy} COPYONLY)
endforeach()

file(GLOB sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} */*.c)
list(FILTER sources EXCLUDE REGEX "^support/")
foreach(source IN LISTS sources)
    cmake_path(GET source PARENT_PATH area)
    cmake_path(GET source STEM name)
    if(NOT EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/${area}/CMakeLists.txt)
        weft_test(${area}_${name} ${source})
    endif()
endforeach()

file(GLOB_RECURSE build_files CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} CMakeLists.txt)
list(REMOVE_ITEM build_files CMakeLists.txt)
foreach(build_file IN LISTS build_files)
    cmake_path(GET build_file PARENT_PATH folder)
    add_subdirectory(${folder})
endforeach()
