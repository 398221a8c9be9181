# The Vulkan back end's own tests, and what runs any test on lavapipe: a driver that wraps it, and the script
# build/tests/on_lavapipe.
if(NOT vulkan IN_LIST WEFT_ENABLED_BACKENDS)
    return()
endif()
set(folder ${PROJECT_BINARY_DIR}/tests/vulkan)
set(lavapipe ${WEFT_LAVAPIPE}/lib/libvulkan_lvp.so)

add_library(vulkan_mock MODULE mock/device.c mock/entry.c mock/properties.c)
target_include_directories(vulkan_mock PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_compile_definitions(vulkan_mock PRIVATE LAVAPIPE="${lavapipe}")
target_link_options(vulkan_mock PRIVATE LINKER:-z,nodelete)
set_target_properties(vulkan_mock PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${folder})

file(GENERATE OUTPUT ${folder}/driver.json CONTENT "{\"file_format_version\": \"1.0.1\",
  \"ICD\": {\"library_path\": \"$<TARGET_FILE:vulkan_mock>\", \"api_version\": \"1.4.0\"}}\n")
# The layer's own manifest has no path, so it would need all of conda-forge's libraries on the search path.
file(GENERATE OUTPUT ${folder}/layers/validation.json CONTENT "{\"file_format_version\": \"1.2.0\",
  \"layer\": {\"name\": \"VK_LAYER_KHRONOS_validation\", \"type\": \"GLOBAL\", \"description\": \"Validation\",
    \"library_path\": \"${WEFT_LAVAPIPE}/lib/libVkLayer_khronos_validation.so\",
    \"api_version\": \"1.4.0\", \"implementation_version\": \"1\"}}\n")
file(MAKE_DIRECTORY ${folder}/loader)
file(CREATE_LINK ${WEFT_LAVAPIPE}/lib/libvulkan.so.1 ${folder}/loader/libvulkan.so.1 SYMBOLIC)
configure_file(on_lavapipe.in ${on_lavapipe} @ONLY)

# These tests start children, which choose a pose for themselves.
foreach(name IN ITEMS discovery failures memory pipelines tools)
    weft_test_program(vulkan_${name} ${name}.c)
    add_dependencies(vulkan_${name} vulkan_mock)
    weft_test_on_lavapipe(vulkan_${name} plain vulkan_${name} "*")
endforeach()

add_dependencies(vulkan_memory cuda_mock)
add_dependencies(vulkan_tools weft_command cli_client)

weft_test(vulkan_timestamps timestamps.c ${PROJECT_SOURCE_DIR}/devices/vulkan/stream/timestamps.c)
target_link_libraries(vulkan_timestamps PRIVATE weft_base)

set(check_generated python3 -B ${PROJECT_SOURCE_DIR}/tests/compiler/generated/check.py --build ${PROJECT_BINARY_DIR}
    --clang ${LLVM_ROOT}/bin/clang --device gpu)
weft_test_on_lavapipe(generated_kernels.vulkan discrete ${check_generated} 0-39)
weft_test_on_lavapipe(generated_kernels.vulkan_minimal discrete,minimal,split-fma ${check_generated}
    --without reals,vectors 40-339)
weft_test_on_lavapipe(maths_accuracy.vulkan_minimal discrete,minimal,split-fma maths_accuracy "*(gpu)")
weft_test_on_lavapipe(maths_rounding.vulkan_split_fma discrete,split-fma maths_rounding "*(gpu)")
weft_test_on_lavapipe(bench_kernels_verify.vulkan discrete $<TARGET_FILE:bench> --device gpu --small --rounds 1
    --only kernels,runtime weft=${PROJECT_BINARY_DIR}/vendors)

# An integrated GPU has other paths for memory.
foreach(program IN ITEMS api_buffers api_images gpu_transfers)
    weft_test_on_lavapipe(${program}.vulkan_integrated integrated ${program} "*(gpu)")
endforeach()
weft_test_on_lavapipe(cuda_faults.vulkan discrete cuda_faults "*(gpu)") # Its cases of exit and fork suit any GPU.
