# weft-compile drives the compiler without the runtime. Tests of passes run it.
add_executable(weft-compile main.c)
target_link_libraries(weft-compile PRIVATE weft_foreign_targets weft_compiler weft_base)
set_target_properties(weft-compile PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)

add_test(NAME compiler_missing_features COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/missing_features.sh $<TARGET_FILE:weft-compile>)
add_test(NAME compiler_stack_size
    COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/stack_size.sh $<TARGET_FILE:weft-compile> ${LLVM_ROOT}/bin)
