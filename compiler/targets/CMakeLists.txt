# The instruction sets. Each is a folder here, with a CMakeLists.txt that calls weft_target.
set(targets
    x86
    aarch64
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

# weft_cpu_target(NAME PROCESSOR LLVM_COMPONENT...) does the same if the host is a PROCESSOR. Otherwise the target
# goes into the library weft_foreign_targets, which only weft-compile links. It sets `library` to the one or the other.
add_library(weft_foreign_targets STATIC EXCLUDE_FROM_ALL)
target_include_directories(weft_foreign_targets PRIVATE ${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/src)
target_include_directories(weft_foreign_targets SYSTEM PRIVATE ${llvm_for_host}/include)
target_compile_options(weft_foreign_targets PRIVATE $<$<COMPILE_LANGUAGE:CXX>:-fno-exceptions>)
function(weft_cpu_target name processor)
    if(CMAKE_SYSTEM_PROCESSOR STREQUAL processor)
        weft_target(${name} ${ARGN})
        set(library weft_compiler PARENT_SCOPE)
        return()
    endif()
    file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c *.cpp)
    weft_llvm_libraries(llvm_libraries ${ARGN})
    target_sources(weft_foreign_targets PRIVATE ${sources})
    target_link_libraries(weft_foreign_targets PRIVATE ${llvm_libraries})
    set_property(TARGET weft_foreign_targets APPEND PROPERTY TARGET_CLASSES ${name}_target)
    set(library weft_foreign_targets PARENT_SCOPE)
endfunction()

add_subdirectory(cpu)
add_subdirectory(gpu)
foreach(target IN LISTS targets)
    add_subdirectory(${target})
endforeach()

# Defines the array `name`, which lists the targets in `library`.
function(weft_list_targets library name)
    get_target_property(classes ${library} TARGET_CLASSES)
    list(JOIN classes ", " declared)
    list(JOIN classes ", &" listed)
    file(CONFIGURE OUTPUT ${name}.c @ONLY CONTENT [[
#include "compiler/target.h"
extern const struct target_class @declared@;
const struct target_class *const @name@[] = {&@listed@, NULL};
]])
    target_sources(${library} PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/${name}.c)
endfunction()

weft_list_targets(weft_compiler target_classes)
weft_list_targets(weft_foreign_targets foreign_target_classes)
