# Sharing with OpenGL, on llvmpipe or whichever driver the system has. The tests of GLX start their own X server.
if(NOT WEFT_HAS_OPENGL)
    add_test(NAME gl_sharing COMMAND sh -c "echo 'The build has no OpenGL and GLFW.'; exit 77")
    set_tests_properties(gl_sharing PROPERTIES SKIP_RETURN_CODE 77)
    return()
endif()

weft_test(gl_objects objects.c shared.c)
weft_test(gl_commands commands.c shared.c)
weft_test(gl_on_gpu on_gpu.c shared.c ../../devices/cuda/on_mock.c)
weft_test(gl_windows windows.c)
target_link_libraries(gl_objects PRIVATE OpenGL::OpenGL OpenGL::EGL)
target_link_libraries(gl_commands PRIVATE OpenGL::OpenGL OpenGL::EGL)
target_link_libraries(gl_on_gpu PRIVATE OpenGL::OpenGL OpenGL::EGL)
target_link_libraries(gl_windows PRIVATE glfw OpenGL::GL OpenGL::GLX)
add_dependencies(gl_windows fluid_window)
weft_label(no_leak_check gl_objects gl_commands gl_on_gpu) # Mesa does not free all that it allocates.
weft_label(no_sanitizer gl_windows)
