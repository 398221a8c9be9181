# What all CPU targets share. It is not a target itself.
weft_target_sources()
