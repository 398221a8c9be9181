# The code that back ends share, and the list of back ends. A back end is a folder here whose CMakeLists.txt
# makes the object library weft_NAME_backend, which defines `const struct backend NAME_backend`.
set(all_backends
    cpu
    cuda
    vulkan
)

set(WEFT_BACKENDS all CACHE STRING "The back ends to build: all, or a list of folders of devices/")
set(backends ${WEFT_BACKENDS})
if(backends STREQUAL all)
    set(backends ${all_backends})
endif()
foreach(backend IN LISTS backends)
    if(NOT backend IN_LIST all_backends)
        message(FATAL_ERROR "WEFT_BACKENDS names '${backend}', but the back ends are: ${all_backends}")
    endif()
    add_subdirectory(${backend})
endforeach()
if(NOT backends)
    message(FATAL_ERROR "WEFT_BACKENDS is empty, but Weft needs at least one of: ${all_backends}")
endif()
set(WEFT_ENABLED_BACKENDS ${backends} PARENT_SCOPE)

weft_layer(weft_devices common)
file(GLOB variant_sources CONFIGURE_DEPENDS variants/*.c)
target_sources(weft_devices PRIVATE discover.c ${variant_sources})

# Links the back ends that follow `library` into it, with the array `backends` that lists them.
function(weft_link_backends library)
    foreach(backend IN LISTS ARGN)
        string(APPEND declarations "extern const struct backend ${backend}_backend;\n")
        string(APPEND entries "&${backend}_backend, ")
        target_link_libraries(${library} PRIVATE weft_${backend}_backend)
    endforeach()
    configure_file(${CMAKE_CURRENT_FUNCTION_LIST_DIR}/backends.c.in ${library}_backends.c @ONLY)
    target_sources(${library} PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/${library}_backends.c)
endfunction()
