# The GPU back end's own tests. Those that need no kernel to run also pass on a mock CUDA driver.
add_library(cuda_mock SHARED mock/contexts.c mock/device.c mock/streams.c)
target_include_directories(cuda_mock PRIVATE ${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/src)
set_target_properties(cuda_mock PROPERTIES
    OUTPUT_NAME cuda SUFFIX .so.1 LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/mock)

foreach(name IN ITEMS assembler discovery faults hosts kernels ptx transfers)
    weft_test(cuda_${name} ${name}.c)
endforeach()

set(use_mock LD_LIBRARY_PATH=path_list_prepend:${PROJECT_BINARY_DIR}/tests/mock)
foreach(name IN ITEMS faults transfers)
    add_test(NAME cuda_${name}_on_mock COMMAND cuda_${name})
    set_tests_properties(cuda_${name}_on_mock PROPERTIES TIMEOUT 600 ENVIRONMENT_MODIFICATION ${use_mock})
endforeach()

# Tests of other areas whose GPU half needs no kernel's result.
function(select_on_mock name program pattern)
    add_test(NAME cuda_${name}_on_mock COMMAND ${program} "${pattern}*(gpu)")
    set_tests_properties(cuda_${name}_on_mock PROPERTIES TIMEOUT 600 ENVIRONMENT MOCK_KERNEL_MS=1000
        ENVIRONMENT_MODIFICATION ${use_mock})
endfunction()
select_on_mock(fork stress_fork fork_does_not_wait)
select_on_mock(largest_buffer api_capabilities largest_buffer)
select_on_mock(system_pointers api_pointers system_pointers)

add_test(NAME cuda_transfers_without_stream_write COMMAND cuda_transfers)
set_tests_properties(cuda_transfers_without_stream_write PROPERTIES TIMEOUT 600 ENVIRONMENT MOCK_STREAM_WRITE=0
    ENVIRONMENT_MODIFICATION ${use_mock})

set_tests_properties(cuda_ptx PROPERTIES FIXTURES_SETUP "" FIXTURES_REQUIRED test_kernels
    ENVIRONMENT_MODIFICATION ${use_mock})
