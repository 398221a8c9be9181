weft_test(loaders_dispatch dispatch.c)

add_library(loaders_layer MODULE layer.c)
set_target_properties(loaders_layer PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
add_library(loaders_moving_loader MODULE moving_loader.c)
set_target_properties(loaders_moving_loader PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
add_dependencies(loaders_dispatch loaders_layer loaders_moving_loader)
