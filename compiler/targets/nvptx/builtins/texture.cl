/* The primitive __weft_filter_texture, as PTX's tex instruction on a texture object. */
#include "compiler/builtins/primitives.h"

__attribute__((always_inline)) float4 __weft_filter_texture(ulong texture, float x, float y)
{
    float first, second, third, fourth;
    asm("tex.2d.v4.f32.f32 {%0, %1, %2, %3}, [%4, {%5, %6}];"
        : "=f"(first), "=f"(second), "=f"(third), "=f"(fourth)
        : "l"(texture), "f"(x), "f"(y));
    return (float4)(first, second, third, fourth);
}
