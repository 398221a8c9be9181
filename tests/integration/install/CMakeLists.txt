add_test(NAME install_prefixes COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/prefixes.sh ${PROJECT_BINARY_DIR})
