# A CPU target is built only for a host that can run its code.
if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
    weft_target(x86 x86codegen x86asmparser)
endif()
