# What all GPU targets share. It is not a target itself.
weft_target_sources()
