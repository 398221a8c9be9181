# Gives the C code the meaning that it has on x86-64, where `char` is signed and no multiplication is fused.
add_compile_options("$<$<COMPILE_LANGUAGE:C>:-fsigned-char;-ffp-contract=off>")
