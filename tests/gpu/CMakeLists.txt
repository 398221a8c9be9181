# The GPU back end's own tests. Those that need no kernel to run also pass on a stand-in for the CUDA driver.
add_library(cuda_stand_in SHARED stand_in/contexts.c stand_in/device.c stand_in/streams.c)
target_include_directories(cuda_stand_in PRIVATE ${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/src)
set_target_properties(cuda_stand_in PROPERTIES
    OUTPUT_NAME cuda SUFFIX .so.1 LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/stand_in)

foreach(name IN ITEMS assembler discovery faults hosts kernels ptx transfers)
    weft_test(gpu_${name} ${name}.c)
endforeach()

set(use_stand_in LD_LIBRARY_PATH=path_list_prepend:${PROJECT_BINARY_DIR}/tests/stand_in)
foreach(name IN ITEMS faults transfers)
    add_test(NAME gpu_${name}_on_stand_in COMMAND gpu_${name})
    set_tests_properties(gpu_${name}_on_stand_in PROPERTIES TIMEOUT 600 ENVIRONMENT_MODIFICATION ${use_stand_in})
endforeach()

# Tests of other areas whose GPU half needs no kernel's result.
function(select_on_stand_in name program pattern)
    add_test(NAME gpu_${name}_on_stand_in COMMAND ${program} "${pattern}*(gpu)")
    set_tests_properties(gpu_${name}_on_stand_in PROPERTIES TIMEOUT 600 ENVIRONMENT STAND_IN_KERNEL_MS=1000
        ENVIRONMENT_MODIFICATION ${use_stand_in})
endfunction()
select_on_stand_in(fork pitfalls_fork fork_does_not_wait)
select_on_stand_in(largest_buffer runtime_capabilities largest_buffer)
select_on_stand_in(system_pointers runtime_pointers system_pointers)

add_test(NAME gpu_transfers_without_stream_write COMMAND gpu_transfers)
set_tests_properties(gpu_transfers_without_stream_write PROPERTIES TIMEOUT 600 ENVIRONMENT STAND_IN_STREAM_WRITE=0
    ENVIRONMENT_MODIFICATION ${use_stand_in})

set_tests_properties(gpu_ptx PROPERTIES FIXTURES_SETUP "" FIXTURES_REQUIRED test_kernels
    ENVIRONMENT_MODIFICATION ${use_stand_in})
