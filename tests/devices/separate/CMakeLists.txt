# A second driver, for tests alone, with one more back end: an accelerator whose memory is separate from the host's.
# It is never installed. The back end is layered on the CPU's.
if(NOT cpu IN_LIST WEFT_ENABLED_BACKENDS)
    return()
endif()
weft_layer(weft_separate_backend backend)
weft_driver(weft_separate vendors separate ${WEFT_ENABLED_BACKENDS})
set(vendors ${CMAKE_CURRENT_BINARY_DIR}/vendors)

foreach(name IN ITEMS features memory)
    weft_test(separate_${name} ${name}.c)
    target_compile_definitions(separate_${name} PRIVATE VENDORS="${vendors}")
    add_dependencies(separate_${name} weft_separate)
endforeach()
if(cuda IN_LIST WEFT_ENABLED_BACKENDS)
    weft_test_cases(separate_memory.mock separate_memory "every_device_*" ENVIRONMENT MOCK_GPUS=2
        ENVIRONMENT_MODIFICATION LD_LIBRARY_PATH=path_list_prepend:${PROJECT_BINARY_DIR}/tests/mock)
endif()

# The API tests run all their portable cases on the accelerator.
file(GLOB sources CONFIGURE_DEPENDS ../../api/*.c)
foreach(source IN LISTS sources)
    cmake_path(GET source STEM name)
    file(READ ${source} text)
    if(text MATCHES "ON_EACH_DEVICE[(]")
        weft_test_cases(api_${name}.separate api_${name} "*(accelerator)" ENVIRONMENT TEST_VENDORS=${vendors})
    endif()
endforeach()
