# LLVM's back end for the portable IR's triple emits nothing here. It is the optimiser's model of a GPU.
weft_target(vulkan nvptx)

weft_builtin_library(vulkan_builtins ${CMAKE_CURRENT_SOURCE_DIR}/builtins)
