# Random kernels, checked against a host build of the same source. check.py runs longer campaigns.
add_executable(generated_runner runner.c reference.c)
target_link_libraries(generated_runner PRIVATE test_support)
target_link_options(generated_runner PRIVATE LINKER:--no-as-needed) # The host builds need libm.
set_target_properties(generated_runner PROPERTIES
    ENABLE_EXPORTS ON RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)

if(CMAKE_CROSSCOMPILING)
    set(triple --triple ${CMAKE_C_COMPILER_TARGET} --timeout 1200)
endif()

math(EXPR seconds "1200 * ${slowdown}")
function(generated_test name)
    add_test(NAME generated_${name} COMMAND python3 -B ${CMAKE_CURRENT_SOURCE_DIR}/check.py
        --build ${PROJECT_BINARY_DIR} --clang ${LLVM_ROOT}/bin/clang ${triple} ${ARGN})
    set_tests_properties(generated_${name} PROPERTIES TIMEOUT ${seconds} SKIP_RETURN_CODE 77 PROCESSORS 2)
endfunction()

generated_test(kernels.cpu 0-59)
generated_test(more_kernels.cpu 60-139)
generated_test(kernels.gpu --device gpu 0-299)
generated_test(sub_group_sizes.cpu --always sub_groups,required_sizes,cpu_sizes 0-14)
generated_test(sub_group_sizes.gpu --device gpu --always sub_groups,required_sizes 0-29)
generated_test(for_debugger.cpu --always sub_groups,required_sizes,cpu_sizes 15-24)
set_tests_properties(generated_for_debugger.cpu PROPERTIES ENVIRONMENT WEFT_DEBUG=1)
generated_test(widths.cpu --without sub_groups --widths 1,4,8,16 300-339)
weft_label(slow_with_sanitizer generated_more_kernels generated_widths)
if(CMAKE_CROSSCOMPILING)
    generated_test(few.cpu 340-349) # for `aarch64.sh quick`
endif()
