# The GPU back end's own tests. Those that need no kernel to run also pass on a mock CUDA driver.
add_library(cuda_mock SHARED mock/contexts.c mock/device.c mock/imports.c mock/opengl.c mock/streams.c)
target_include_directories(cuda_mock PRIVATE ${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/src)
set_target_properties(cuda_mock PROPERTIES
    OUTPUT_NAME cuda SUFFIX .so.1 LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/mock)

foreach(name IN ITEMS assembler compiling discovery faults hosts kernels ptx)
    weft_test(cuda_${name} ${name}.c)
endforeach()
weft_test(cuda_imports imports.c on_mock.c)
weft_test(cuda_memory memory.c on_mock.c)
if(vulkan IN_LIST WEFT_ENABLED_BACKENDS) # for its headers
    weft_test(cuda_vulkan_sharing vulkan_sharing.c)
endif()
weft_test(cuda_batches batches.c ${PROJECT_SOURCE_DIR}/devices/cuda/stream/predictor.c)
target_include_directories(cuda_batches PRIVATE ${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/src)
weft_label(thread_sanitizer cuda_discovery cuda_hosts)

set(use_mock LD_LIBRARY_PATH=path_list_prepend:${PROJECT_BINARY_DIR}/tests/mock)

# Registers the test `name`, which runs on the mock those GPU cases of `program` whose names start with `prefix`.
# Any further arguments are properties of the test.
function(weft_test_on_mock name program prefix)
    weft_test_cases(${name} ${program} "${prefix}*(gpu)"
        ENVIRONMENT_MODIFICATION ${use_mock} LABELS thread_sanitizer ${ARGN})
    add_dependencies(thread_sanitizer_tests ${program} cuda_mock)
endfunction()

weft_test_on_mock(cuda_faults.mock cuda_faults "")
weft_test_on_mock(gpu_transfers.mock gpu_transfers "")
weft_test_on_mock(gpu_transfers.mock_without_stream_write gpu_transfers "" ENVIRONMENT MOCK_STREAM_WRITE=0)

# These cases from other folders need no kernel's result either.
weft_test_on_mock(api_capabilities.mock api_capabilities largest_buffer ENVIRONMENT MOCK_KERNEL_MS=1000)
weft_test_on_mock(api_pointers.mock api_pointers system_pointers ENVIRONMENT MOCK_KERNEL_MS=1000)
# Neither the thread sanitizer nor QEMU lets the child of a fork start threads.
weft_test_cases(stress_fork.mock stress_fork "fork_does_not_wait*(gpu)" SKIP_RETURN_CODE 77 LABELS no_emulator
    ENVIRONMENT MOCK_KERNEL_MS=1000 ENVIRONMENT_MODIFICATION ${use_mock})

# cuda_ptx compiles the kernels that the CPU's cases have saved, so it runs after them.
set_tests_properties(cuda_ptx.gpu PROPERTIES FIXTURES_REQUIRED test_kernels LABELS slow_with_sanitizer
    ENVIRONMENT TEST_KERNELS=${kernel_folder} ENVIRONMENT_MODIFICATION ${use_mock})
