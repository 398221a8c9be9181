# The built-in libraries: the function that builds one, and the library that all targets share.
set_source_files_properties(archiver/archiver.c TARGET_DIRECTORY weft_compiler PROPERTIES HEADER_FILE_ONLY ON)
if(CMAKE_CROSSCOMPILING) # The archiver runs on the machine that builds.
    set(archiver ${CMAKE_CURRENT_BINARY_DIR}/archiver)
    add_custom_command(OUTPUT ${archiver} DEPENDS archiver/archiver.c archive.h
        COMMAND ${LLVM_ROOT}/bin/clang -O1 -D_GNU_SOURCE -I${PROJECT_SOURCE_DIR} -I${PROJECT_SOURCE_DIR}/src
            -isystem ${LLVM_ROOT}/include ${CMAKE_CURRENT_SOURCE_DIR}/archiver/archiver.c ${LLVM_ROOT}/lib/libLLVM.so
            -o ${archiver})
    add_custom_target(weft_native_archiver DEPENDS ${archiver})
    add_executable(weft_archiver IMPORTED GLOBAL)
    set_target_properties(weft_archiver PROPERTIES IMPORTED_LOCATION ${archiver})
    add_dependencies(weft_archiver weft_native_archiver)
else()
    add_executable(weft_archiver archiver/archiver.c)
    target_include_directories(weft_archiver PRIVATE ${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/src)
    target_include_directories(weft_archiver SYSTEM PRIVATE ${LLVM_ROOT}/include)
    target_link_libraries(weft_archiver PRIVATE ${LLVM_ROOT}/lib/libLLVM.so)
endif()

# Compiles one source file to portable IR, and appends its archive to `archives`. Further arguments go to Clang.
function(weft_builtin_archive folder source suffix)
    file(STRINGS ${PROJECT_SOURCE_DIR}/compiler/ir/portable.h triple REGEX "^#define PORTABLE_TRIPLE ")
    string(REGEX REPLACE ".*\"(.*)\"" "\\1" triple "${triple}")
    set(flags -x cl -cl-std=CL3.0 --target=${triple} -nogpulib
        -Xclang -cl-ext=+all -O1 -Xclang -disable-llvm-passes -fno-strict-aliasing -fno-convergent-functions
        -ffp-contract=off -fomit-frame-pointer -fno-ident -fgnu-keywords
        -Wall -Wextra -Werror -Wno-bitwise-conditional-parentheses -I${PROJECT_SOURCE_DIR} -I${PROJECT_SOURCE_DIR}/src)
    string(REPLACE "/" "-" stem ${source}${suffix})
    set(stem ${CMAKE_CURRENT_BINARY_DIR}/${stem})
    add_custom_command(OUTPUT ${stem}.archive BYPRODUCTS ${stem}.bc
        COMMAND ${LLVM_ROOT}/bin/clang ${flags} ${ARGN} -MD -MF ${stem}.d -MT ${stem}.archive -c -emit-llvm
            ${folder}/${source} -o ${stem}.bc
        COMMAND weft_archiver ${stem}.bc ${stem}.archive
        DEPENDS ${folder}/${source} weft_archiver DEPFILE ${stem}.d
        COMMENT "Building built-ins ${source}${suffix}" VERBATIM)
    set(archives ${archives} ${stem}.archive PARENT_SCOPE)
endfunction()

# weft_builtin_library(NAME FOLDER [CLANG_FLAG]...) embeds the .cl files below FOLDER in the compiler, as
# `const struct builtin_library NAME`. The files in FOLDER/maths are compiled twice; see maths/real.h.
function(weft_builtin_library name folder)
    set(archives)
    file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${folder} ${folder}/*.cl)
    foreach(source IN LISTS sources)
        if(source MATCHES "^maths/")
            weft_builtin_archive(${folder} ${source} -float ${ARGN} -DIS_FLOAT=1 -cl-single-precision-constant)
            weft_builtin_archive(${folder} ${source} -double ${ARGN} -DIS_FLOAT=0)
        else()
            weft_builtin_archive(${folder} ${source} "" ${ARGN} -cl-fp32-correctly-rounded-divide-sqrt)
        endif()
    endforeach()

    list(TRANSFORM archives REPLACE ".+" ".incbin \"\\0\"\n" OUTPUT_VARIABLE inclusions)
    string(JOIN "" inclusions ${inclusions})
    set(assembly ${CMAKE_CURRENT_BINARY_DIR}/${name}.s)
    configure_file(${CMAKE_CURRENT_FUNCTION_LIST_DIR}/archives.s.in ${assembly} @ONLY)
    add_library(${name} STATIC ${assembly} ${archives})
    set_source_files_properties(${assembly} PROPERTIES OBJECT_DEPENDS "${archives}")
    target_link_libraries(weft_compiler PUBLIC ${name})
endfunction()

weft_builtin_library(weft_builtins ${CMAKE_CURRENT_SOURCE_DIR})
