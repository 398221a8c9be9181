# A CPU target is built only for a host that can run its code.
if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
    weft_target(x86 x86codegen x86asmparser)
    target_link_options(weft_compiler PUBLIC # See subvector_workaround.cpp.
        LINKER:--wrap=_ZNK4llvm17X86TargetLowering17PerformDAGCombineEPNS_6SDNodeERNS_14TargetLowering15DAGCombinerInfoE)
endif()
