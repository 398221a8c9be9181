# The tests make their modules with spirv-as and with Clang.
foreach(name compiled instructions intel_sub_groups matrices mipmaps refusals sycl)
    weft_test(spirv_${name} ${name}.c modules.c)
    target_compile_definitions(spirv_${name} PRIVATE CLANG="${LLVM_ROOT}/bin/clang")
endforeach()

# The target spirv_fuzzer is not built by default: it takes Clang's libFuzzer and address sanitizer.
file(GLOB fuzzed CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/compiler/spirv/*.c ${PROJECT_SOURCE_DIR}/compiler/executable/*.c)
set(objects)
foreach(source IN LISTS fuzzed ITEMS ${CMAKE_CURRENT_SOURCE_DIR}/fuzzer.c ${PROJECT_SOURCE_DIR}/compiler/ir/ir.c
        ${PROJECT_SOURCE_DIR}/compiler/builtins/library.c)
    cmake_path(GET source STEM name)
    add_custom_command(OUTPUT ${name}.o DEPENDS ${source} DEPFILE ${name}.d
        COMMAND ${LLVM_ROOT}/bin/clang -O1 -g -fsanitize=fuzzer,address -D_GNU_SOURCE -DCL_TARGET_OPENCL_VERSION=300
            -I${PROJECT_SOURCE_DIR} -I${PROJECT_SOURCE_DIR}/src -I${PROJECT_BINARY_DIR}/compiler
            -isystem ${LLVM_ROOT}/include
            -MD -MF ${name}.d -c ${source} -o ${name}.o)
    list(APPEND objects ${name}.o)
endforeach()
add_custom_target(spirv_fuzzer DEPENDS ${objects} weft_base weft_compiler weft_builtins COMMAND_EXPAND_LISTS
    COMMAND ${LLVM_ROOT}/bin/clang++ -fsanitize=fuzzer,address ${objects} $<TARGET_OBJECTS:weft_base>
        "$<FILTER:$<TARGET_OBJECTS:weft_compiler>,INCLUDE,/llvm_ext>" $<TARGET_FILE:weft_builtins>
        ${LLVM_ROOT}/lib/libLLVM.so -o ${PROJECT_BINARY_DIR}/tests/spirv_fuzzer)
