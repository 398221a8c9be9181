weft_layer(weft_vulkan_backend .)
