# Each NAME.c is a libFuzzer program, build/tests/fuzz_NAME, made by Clang with the sanitizers from the few
# sources that it exercises. As a test it makes a short, seeded run; started by hand, it runs until it is stopped.
if(CMAKE_CROSSCOMPILING)
    return() # Clang has libFuzzer only for the machine that builds.
endif()
file(GLOB headers CONFIGURE_DEPENDS *.h ${PROJECT_SOURCE_DIR}/src/base/*.h ${PROJECT_SOURCE_DIR}/compiler/*.h)

function(weft_fuzzer name runs)
    set(program ${PROJECT_BINARY_DIR}/tests/fuzz_${name})
    list(TRANSFORM ARGN PREPEND ${PROJECT_SOURCE_DIR}/ OUTPUT_VARIABLE sources)
    list(APPEND sources ${CMAKE_CURRENT_SOURCE_DIR}/${name}.c ${PROJECT_SOURCE_DIR}/src/base/bytes.c
        ${PROJECT_SOURCE_DIR}/src/base/assert.c)
    add_custom_command(OUTPUT ${program} DEPENDS ${sources} ${headers}
        COMMAND ${LLVM_ROOT}/bin/clang -O1 -g -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all
            -D_GNU_SOURCE -I${PROJECT_SOURCE_DIR} -I${PROJECT_SOURCE_DIR}/src -isystem ${LLVM_ROOT}/include
            ${sources} ${LLVM_ROOT}/lib/libLLVMSupport.a -fuse-ld=lld -Wl,--build-id -o ${program})
    add_custom_target(fuzz_${name} ALL DEPENDS ${program})
    add_test(NAME fuzz_${name} COMMAND ${program} -seed=1 -runs=${runs} -len_control=0 -max_len=600 -timeout=60)
    weft_label(no_sanitizer fuzz_${name}) # It has sanitizers of its own.

    # Never built: it gives the linters the file's flags.
    add_library(fuzz_${name}_flags OBJECT EXCLUDE_FROM_ALL ${name}.c)
    target_include_directories(fuzz_${name}_flags PRIVATE ${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/src)
    target_include_directories(fuzz_${name}_flags SYSTEM PRIVATE ${LLVM_ROOT}/include)
endfunction()

set(records compiler/module/serialize.c compiler/module/digest.c src/base/arena.c src/base/log.c src/base/settings.c)
weft_fuzzer(binary 100000 compiler/module/binary.c ${records})
weft_fuzzer(cache 2000 compiler/module/cache.c compiler/frontend/includes.c src/base/cache_folder.c src/base/file.c
    ${records})
weft_fuzzer(options 100000 compiler/pipeline/options.c compiler/pipeline/vendor_options.c
    src/base/settings.c src/base/log.c)
weft_fuzzer(printf 100000 runtime/program/printf_buffer.c src/base/settings.c src/base/log.c)
