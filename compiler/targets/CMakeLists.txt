# The instruction sets. Each is a folder here, with a CMakeLists.txt that calls weft_target.
set(targets
    x86
    nvptx
    vulkan
)

# Adds the C and C++ files below the current folder to the compiler.
function(weft_target_sources)
    file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c *.cpp)
    target_sources(weft_compiler PRIVATE ${sources})
endfunction()

# weft_target(NAME [LLVM_COMPONENT]...) builds the current folder, which defines `NAME_target`.
function(weft_target name)
    weft_target_sources()
    set_property(TARGET weft_compiler APPEND PROPERTY TARGET_CLASSES ${name}_target)
    set_property(TARGET weft_compiler APPEND PROPERTY LLVM_COMPONENTS ${ARGN})
endfunction()

add_subdirectory(cpu)
add_subdirectory(gpu)
foreach(target IN LISTS targets)
    add_subdirectory(${target})
endforeach()

get_target_property(classes weft_compiler TARGET_CLASSES)
list(JOIN classes ", " declared)
list(JOIN classes ", &" listed)
file(CONFIGURE OUTPUT classes.c @ONLY CONTENT [[
#include "compiler/target.h"
extern const struct target_class @declared@;
const struct target_class *const target_classes[] = {&@listed@, NULL};
]])
target_sources(weft_compiler PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/classes.c)
