# The vectoriser's tests run again with each tuning flag that the autotuner may try, and on narrower vector units.
file(GLOB sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.c)
foreach(source IN LISTS sources)
    cmake_path(GET source STEM name)
    weft_test(simd_${name} ${source})
    foreach(setting TACTICS=1 TACTICS=3 TACTICS=5 TACTICS=9 ISA=avx2 ISA=sse2)
        weft_test_cases(simd_${name}.${setting} simd_${name} "*(cpu)" ENVIRONMENT WEFT_CPU_${setting})
    endforeach()
endforeach()
