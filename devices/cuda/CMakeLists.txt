weft_layer(weft_cuda_backend .)
