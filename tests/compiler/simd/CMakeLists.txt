# The vectoriser's tests run again with each tuning flag that the autotuner may try, and on narrower vector units.
file(GLOB sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.c)
foreach(source IN LISTS sources)
    cmake_path(GET source STEM name)
    weft_test(simd_${name} ${source})
    set(settings ISA=${older_isa} ISA=${oldest_isa})
    # Hot variants have larger budgets, so the kernels of `budgets` would be slow to compile and reach no fallback.
    if(NOT name STREQUAL budgets)
        list(APPEND settings TACTICS=1 TACTICS=3 TACTICS=5 TACTICS=9)
    endif()
    if(name STREQUAL split_ids)
        list(APPEND settings TACTICS=32)
    endif()
    foreach(setting IN LISTS settings)
        weft_test_cases(simd_${name}.${setting} simd_${name} "*(cpu)" ENVIRONMENT WEFT_CPU_${setting}
            LABELS slow_with_sanitizer)
    endforeach()
endforeach()
