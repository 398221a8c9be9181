weft_cpu_target(aarch64 aarch64 aarch64codegen)
weft_builtin_library(aarch64_builtins ${CMAKE_CURRENT_SOURCE_DIR}/builtins)
target_link_options(${library} PUBLIC # See combiner_workaround.cpp.
    LINKER:--wrap=_ZNK4llvm21AArch64TargetLowering17PerformDAGCombineEPNS_6SDNodeERNS_14TargetLowering15DAGCombinerInfoE)
