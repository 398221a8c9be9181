// RUN: SMALL inlined -t sm_90 -b -DBODY=TEN
// RUN: LARGE inlined -t sm_90 -b -DBODY=THOUSANDS
// always_inline is obeyed, unless the kernel is large and has much of its code in noinline functions.

// SMALL-NOT: @{{.*}}mix
// LARGE: define internal i32 @{{.*}}mix
#define TIMES_TEN(step) step step step step step step step step step step
#define STEP x = ((x ^ 1) ^ 2) ^ 4;
#define TEN TIMES_TEN(STEP)
#define THOUSANDS TIMES_TEN(TIMES_TEN(TEN TEN TEN TEN))

__attribute__((always_inline)) uint mix(uint x)
{
    TIMES_TEN(TEN)
    return x;
}

__attribute__((noinline)) uint work(uint x)
{
    BODY
    TIMES_TEN(x = mix(x);)
    return x;
}

kernel void k(global uint *data)
{
    data[0] = work(data[0]);
}
