// RUN: CHECK prepared -c 1=0
// The store stays although its path ends in a division by zero, and a divisor that is specialised gives no poison.

// CHECK: store i32 7
// CHECK-NOT: {{poison|unreachable}}
// CHECK: ret void
kernel void k(global int *data, int number)
{
    int divisor = data[0];
    if (data[1]) {
        data[2] = 7;
        divisor = 0;
    }
    data[3] = data[4] / divisor + data[5] % number;
}
