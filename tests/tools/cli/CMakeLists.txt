# The `weft` command, run as users run it.
add_executable(cli_client client.c)
target_link_libraries(cli_client PRIVATE OpenCL)
set_target_properties(cli_client PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
if(CMAKE_CROSSCOMPILING)
    file(GENERATE OUTPUT ${PROJECT_BINARY_DIR}/tests/emulated_cli_client
        CONTENT "#!/bin/sh\nexec '${emulator}' '$<TARGET_FILE:cli_client>' \"$@\"\n"
        FILE_PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE)
endif()

weft_test(cli_extension extension.c)

math(EXPR seconds "600 * ${slowdown}")
foreach(name check command explain spirv_lines tracing)
    add_test(NAME cli_${name} COMMAND python3 -B ${CMAKE_CURRENT_SOURCE_DIR}/${name}.py ${PROJECT_BINARY_DIR})
    set_tests_properties(cli_${name} PROPERTIES TIMEOUT ${seconds})
    weft_label(no_sanitizer cli_${name}) # It starts programs that were built without the sanitizer.
endforeach()
