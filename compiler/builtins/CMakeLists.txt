# The built-in library. Each .cl file below this folder becomes a pack (see pack.h); the packs are embedded end to end.
add_executable(weft_packer packer/packer.c)
set_source_files_properties(packer/packer.c TARGET_DIRECTORY weft_compiler PROPERTIES HEADER_FILE_ONLY ON)
target_include_directories(weft_packer PRIVATE ${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/src)
target_include_directories(weft_packer SYSTEM PRIVATE ${LLVM_ROOT}/include)
target_link_libraries(weft_packer PRIVATE ${LLVM_ROOT}/lib/libLLVM.so)

# The packer removes the target attributes again: the GPU model only unlocks Clang's NVVM built-ins.
set(builtin_flags -x cl -cl-std=CL3.0 --target=nvptx64-- -march=sm_70 --cuda-feature=+ptx70 -nogpulib
    -Xclang -cl-ext=+all -O1 -Xclang -disable-llvm-passes -fno-strict-aliasing -fno-convergent-functions
    -ffp-contract=off -fomit-frame-pointer -fno-ident -fgnu-keywords
    -Wall -Wextra -Werror -Wno-bitwise-conditional-parentheses -I${PROJECT_SOURCE_DIR} -I${PROJECT_SOURCE_DIR}/src)

# Further arguments are flags for Clang.
function(add_pack source suffix)
    string(REPLACE "/" "-" stem ${source}${suffix})
    set(stem ${CMAKE_CURRENT_BINARY_DIR}/${stem})
    add_custom_command(OUTPUT ${stem}.pack BYPRODUCTS ${stem}.bc
        COMMAND ${LLVM_ROOT}/bin/clang ${builtin_flags} ${ARGN} -MD -MF ${stem}.d -MT ${stem}.pack -c -emit-llvm
            ${CMAKE_CURRENT_SOURCE_DIR}/${source} -o ${stem}.bc
        COMMAND weft_packer ${stem}.bc ${stem}.pack
        DEPENDS ${source} weft_packer DEPFILE ${stem}.d COMMENT "Building built-ins ${source}${suffix}" VERBATIM)
    set(packs ${packs} ${stem}.pack PARENT_SCOPE)
endfunction()

file(GLOB_RECURSE builtin_sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.cl)
foreach(source IN LISTS builtin_sources)
    if(source MATCHES "^maths/")
        add_pack(${source} -float -DIS_FLOAT=1 -cl-single-precision-constant)
        add_pack(${source} -double -DIS_FLOAT=0)
    else()
        add_pack(${source} "" -cl-fp32-correctly-rounded-divide-sqrt)
    endif()
endforeach()

list(TRANSFORM packs REPLACE ".+" ".incbin \"\\0\"\n" OUTPUT_VARIABLE inclusions)
string(JOIN "" inclusions ${inclusions})
configure_file(packs.s.in packs.s @ONLY)
add_library(weft_builtins STATIC ${CMAKE_CURRENT_BINARY_DIR}/packs.s ${packs})
set_source_files_properties(${CMAKE_CURRENT_BINARY_DIR}/packs.s PROPERTIES OBJECT_DEPENDS "${packs}")
target_link_libraries(weft_compiler PUBLIC weft_builtins)
