# The `weft` command, run as users run it.
add_executable(cli_client client.c)
target_link_libraries(cli_client PRIVATE OpenCL)
set_target_properties(cli_client PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)

weft_test(cli_extension extension.c)

add_test(NAME cli_command COMMAND python3 -B ${CMAKE_CURRENT_SOURCE_DIR}/command.py ${PROJECT_BINARY_DIR})
math(EXPR seconds "600 * ${slowdown}")
set_tests_properties(cli_command PROPERTIES TIMEOUT ${seconds})
weft_label(no_sanitizer cli_command) # It starts programs that were built without the sanitizer.
