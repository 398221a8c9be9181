weft_cpu_target(aarch64 aarch64 aarch64codegen)
weft_builtin_library(aarch64_builtins ${CMAKE_CURRENT_SOURCE_DIR}/builtins)
