# Every file AREA/NAME.c below tests/ becomes the program build/tests/AREA_NAME, a client of the ICD loader. A folder
# that has its own CMakeLists.txt is built by that instead. AREA/data/ is copied to build/tests/data/AREA.
find_package(cmocka REQUIRED)
find_package(Threads REQUIRED)

file(GLOB support_sources CONFIGURE_DEPENDS support/*.c)
add_library(test_support STATIC ${support_sources})
target_include_directories(test_support PUBLIC . ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(test_support PUBLIC cmocka OpenCL Threads::Threads m ${CMAKE_DL_LIBS})

# Tests leave the sources of their GPU kernels in this folder, for cuda_ptx to compile after them.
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

file(GLOB_RECURSE data_files CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *)
list(FILTER data_files INCLUDE REGEX /data/)
foreach(file IN LISTS data_files)
    string(REGEX MATCH "([^/]+)/data/(.*)" match ${file})
    configure_file(${file} data/${CMAKE_MATCH_1}/${CMAKE_MATCH_2} COPYONLY)
endforeach()

file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.c)
list(FILTER sources EXCLUDE REGEX "^support/")
foreach(source IN LISTS sources)
    cmake_path(GET source PARENT_PATH folder)
    cmake_path(GET folder FILENAME area)
    cmake_path(GET source STEM name)
    set(folder ${CMAKE_CURRENT_SOURCE_DIR}/${folder})
    cmake_path(GET folder PARENT_PATH parent)
    if(NOT EXISTS ${folder}/CMakeLists.txt
            AND (parent STREQUAL CMAKE_CURRENT_SOURCE_DIR OR NOT EXISTS ${parent}/CMakeLists.txt))
        weft_test(${area}_${name} ${source})
    endif()
endforeach()

file(GLOB_RECURSE build_files CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} CMakeLists.txt)
list(REMOVE_ITEM build_files CMakeLists.txt)
foreach(build_file IN LISTS build_files)
    cmake_path(GET build_file PARENT_PATH folder)
    add_subdirectory(${folder})
endforeach()
