weft_target(nvptx nvptx)
