// RUN: CHECK output -t sm_70
// A function that reads an image and is too large to inline gets the address of the kernel's parameter. A
// copy of the parameter would be wrong, because loads from it are marked invariant.

// CHECK: .entry weft_kernel
// CHECK-NOT: __local_depot
// CHECK: cvta.param.u64
// CHECK: call.uni {{.*}}level
#define LEVEL(name, below)                                                               \
    uint name(read_only image1d_t image)                                                 \
    {                                                                                    \
        return below(image) | below(image) | below(image) | below(image) | below(image); \
    }

uint level0(read_only image1d_t image)
{
    return get_image_width(image);
}

LEVEL(level1, level0)
LEVEL(level2, level1)
LEVEL(level3, level2)
LEVEL(level4, level3)
LEVEL(level5, level4)
LEVEL(level6, level5)

kernel void k(global uint *data, read_only image1d_t first, read_only image1d_t second)
{
    data[0] = level6(first) + level6(second);
}
