# What users get: the target `product`, and where `cmake --install` puts it.
include(GNUInstallDirs)
add_custom_target(product DEPENDS weft weft_command)

install(TARGETS weft weft_khronos DESTINATION ${CMAKE_INSTALL_LIBDIR})
install(TARGETS weft_command DESTINATION ${CMAKE_INSTALL_BINDIR})
install(FILES weft.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES ${PROJECT_SOURCE_DIR}/include/CL/cl_weft.h DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/CL)
install(FILES ${PROJECT_SOURCE_DIR}/README.md ${PROJECT_SOURCE_DIR}/CHANGELOG.md ${PROJECT_SOURCE_DIR}/CONTRIBUTING.md
    ${PROJECT_SOURCE_DIR}/LICENSE DESTINATION ${CMAKE_INSTALL_DOCDIR})
install(DIRECTORY ${PROJECT_SOURCE_DIR}/docs DESTINATION ${CMAKE_INSTALL_DOCDIR})

configure_file(register.cmake.in register.cmake @ONLY)
install(SCRIPT ${CMAKE_CURRENT_BINARY_DIR}/register.cmake)
