weft_target(nvptx nvptx)

# Naming a processor makes Clang declare its NVVM built-ins. The archiver removes the name again.
weft_builtin_library(nvptx_builtins ${CMAKE_CURRENT_SOURCE_DIR}/builtins -march=sm_70 --cuda-feature=+ptx70)
