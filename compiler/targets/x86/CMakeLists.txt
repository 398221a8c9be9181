weft_cpu_target(x86 x86_64 x86codegen x86asmparser)
target_link_options(${library} PUBLIC # See combiner_workarounds.cpp.
    LINKER:--wrap=_ZNK4llvm17X86TargetLowering17PerformDAGCombineEPNS_6SDNodeERNS_14TargetLowering15DAGCombinerInfoE)
