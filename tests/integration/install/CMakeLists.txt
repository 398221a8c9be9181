add_test(NAME install_prefixes COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/prefixes.sh ${PROJECT_BINARY_DIR})
weft_label(no_sanitizer install_prefixes) # It starts clinfo, which was built without the sanitizer.
add_test(NAME install_glibc COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/glibc.sh ${PROJECT_BINARY_DIR})
weft_label(no_emulator install_glibc install_prefixes) # They give the library to ldd and clinfo.
