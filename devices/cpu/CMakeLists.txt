weft_layer(weft_cpu_backend .)
