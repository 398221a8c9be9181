# The GPU back end's own tests. Those that need no kernel to run also pass on a stand-in for the CUDA driver.
add_library(cuda_stand_in SHARED stand_in/device.c stand_in/streams.c)
target_include_directories(cuda_stand_in PRIVATE ${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/src)
set_target_properties(cuda_stand_in PROPERTIES
    OUTPUT_NAME cuda SUFFIX .so.1 LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/stand_in)

get_property(earlier_tests GLOBAL PROPERTY weft_tests)
foreach(name IN ITEMS discovery faults kernels ptx transfers)
    weft_test(gpu_${name} ${name}.c)
endforeach()

set(use_stand_in LD_LIBRARY_PATH=path_list_prepend:${PROJECT_BINARY_DIR}/tests/stand_in)
foreach(name IN ITEMS faults transfers)
    add_test(NAME gpu_${name}_on_stand_in COMMAND gpu_${name})
    set_tests_properties(gpu_${name}_on_stand_in PROPERTIES TIMEOUT 600 ENVIRONMENT_MODIFICATION ${use_stand_in})
endforeach()
set_tests_properties(gpu_ptx PROPERTIES DEPENDS "${earlier_tests}" ENVIRONMENT_MODIFICATION ${use_stand_in})
