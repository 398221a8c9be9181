# Compiling is what takes the time under an emulator. A cross build therefore has a second driver, for tests alone,
# which leaves that to compile_server, a program of a native build. TEST_COMPILE_SERVER gives its path.
#
# Only the build that wrote a program binary reads the descriptions of its kernels, so the two share one build id.
# That id does not change with the compiler, so neither may use a disk cache from an earlier run.
set(same_build -Wl,--build-id=0x5765667474657374) # As a library, it follows the usual option.
if(CMAKE_CROSSCOMPILING)
    weft_driver(weft_remote vendors cpu)
    target_sources(weft_remote PRIVATE client.c messages.c)
    target_link_libraries(weft_remote PRIVATE ${same_build})
    target_link_options(weft_remote PRIVATE LINKER:--wrap=compiler_compile LINKER:--wrap=compiler_generate)
else()
    add_executable(compile_server EXCLUDE_FROM_ALL server.c messages.c)
    target_link_libraries(compile_server PRIVATE weft_foreign_targets weft_compiler weft_base ${same_build})
    set_target_properties(compile_server PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
    add_library(compile_client OBJECT EXCLUDE_FROM_ALL client.c) # It is listed for the linters.
    target_link_libraries(compile_client PRIVATE weft_base)
endif()
