# The `weft` command. It finds libweft.so beside itself, or where an installation puts it.
include(GNUInstallDirs)
file(RELATIVE_PATH library_folder ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
file(GLOB sources CONFIGURE_DEPENDS *.c)

add_executable(weft_command ${sources})
target_compile_definitions(weft_command PRIVATE
    WEFT_VERSION="${PROJECT_VERSION}" LIBRARY_FOLDER="${library_folder}")
target_link_libraries(weft_command PRIVATE weft_base ${CMAKE_DL_LIBS} m)
target_link_options(weft_command PRIVATE LINKER:--gc-sections)
set_target_properties(weft_command PROPERTIES OUTPUT_NAME weft RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
add_dependencies(weft_command weft weft_khronos)

add_library(weft_khronos MODULE khronos_entry/entry.c)
set_target_properties(weft_khronos PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
