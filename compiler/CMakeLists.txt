# The compiler: the only layer that sees LLVM, which is linked statically with its C++ runtime.
weft_layer(weft_compiler pipeline)
foreach(folder IN ITEMS builtins checks executable frontend ir module passes simd spirv)
    file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folder}/*.c ${folder}/*.cpp)
    target_sources(weft_compiler PRIVATE ${sources})
endforeach()
target_include_directories(weft_compiler SYSTEM PUBLIC ${llvm_for_host}/include)
target_compile_options(weft_compiler PRIVATE $<$<COMPILE_LANGUAGE:CXX>:-fno-exceptions>)

# Sets `result` to the static libraries of the LLVM components that follow it.
function(weft_llvm_libraries result)
    execute_process(COMMAND ${LLVM_ROOT}/bin/llvm-config --link-static --libnames ${ARGN}
        OUTPUT_VARIABLE libraries OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
    separate_arguments(libraries)
    list(TRANSFORM libraries PREPEND ${llvm_for_host}/lib/)
    set(${result} ${libraries} PARENT_SCOPE)
endfunction()

add_subdirectory(builtins)
add_subdirectory(targets)

get_target_property(target_components weft_compiler LLVM_COMPONENTS)
weft_llvm_libraries(llvm_libraries ${target_components} orcjit orcdebugging passes linker bitreader bitwriter irreader
    option coverage lto frontenddriver frontendhlsl frontendopenmp windowsdriver plugins)
set(clang_libraries CodeGen Frontend Driver Options Parse Serialization Sema APINotes Analysis AnalysisLifetimeSafety
    Edit ASTMatchers AST Lex Basic Support)
list(TRANSFORM clang_libraries REPLACE ".+" "${llvm_for_host}/lib/libclang\\0.a")
file(GLOB polly_libraries ${llvm_for_host}/lib/libPolly*.a) # An LLVM that was built with Polly refers to it.

target_link_libraries(weft_compiler PUBLIC ${clang_libraries} ${llvm_libraries}
    ${polly_libraries} libz.a libzstd.a m)
target_link_options(weft_compiler PUBLIC -B${LLVM_ROOT}/bin -fuse-ld=lld -static-libstdc++ -static-libgcc
    LINKER:--gc-sections LINKER:--build-id=fast LINKER:--wrap=__cxa_atexit
    LINKER:--wrap=_ZN5clang17noteBottomOfStackEb
    LINKER:--wrap=_ZN5clang4Sema21ProcessDeclAttributesEPNS_5ScopeEPNS_4DeclERKNS_10DeclaratorE)
foreach(function IN ITEMS pthread_mutex_lock pthread_mutex_trylock pthread_mutex_unlock pthread_rwlock_rdlock
        pthread_rwlock_wrlock pthread_rwlock_unlock pthread_once __cxa_guard_acquire __cxa_guard_release __cxa_guard_abort)
    target_link_options(weft_compiler PUBLIC LINKER:--wrap=${function}) # See fork.c.
endforeach()

# The headers that every program starts with are embedded, as is that of cl_weft_cooperative_matrix.
set(base_header ${LLVM_ROOT}/lib/clang/22/include/opencl-c-base.h)
set(prelude_header ${CMAKE_CURRENT_SOURCE_DIR}/frontend/prelude.h)
set(matrix_header ${CMAKE_CURRENT_SOURCE_DIR}/frontend/weft_cooperative_matrix.h)
file(SHA256 ${prelude_header} prelude_hash) # so that a compiler cache sees it change
file(SHA256 ${matrix_header} matrix_hash)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${prelude_header} ${matrix_header})
set_source_files_properties(frontend/frontend.c PROPERTIES OBJECT_DEPENDS ${base_header} COMPILE_DEFINITIONS
    "CLANG_BASE_HEADER=\"${base_header}\";PRELUDE_HEADER=\"${prelude_header}\";\
MATRIX_HEADER=\"${matrix_header}\";PRELUDE_HASH=${prelude_hash}${matrix_hash}")

# Messages name SPIR-V's opcodes, capabilities and execution modes, from tables that are made of its header.
find_file(SPIRV_HEADER spirv/unified1/spirv.h REQUIRED)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${SPIRV_HEADER})
foreach(kind IN ITEMS Op Capability ExecutionMode)
    set(enumerator "^ +Spv${kind}([A-Z][A-Za-z0-9_]*) = ([0-9]+),$")
    file(STRINGS ${SPIRV_HEADER} rows REGEX ${enumerator})
    list(TRANSFORM rows REPLACE ${enumerator} "{\\2, \"\\1\"},")
    list(JOIN rows "\n" rows)
    file(CONFIGURE OUTPUT spirv_names/${kind}.inc CONTENT "${rows}\n")
endforeach()
set_source_files_properties(spirv/grammar.c PROPERTIES INCLUDE_DIRECTORIES ${CMAKE_CURRENT_BINARY_DIR})
