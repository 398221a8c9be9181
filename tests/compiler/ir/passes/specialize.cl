// RUN: KNOWN prepared -l 64 -c 1=7
// RUN: GENERAL prepared -t sm_90

// KNOWN: call range(i64 0, 64) i64 @__weft_local_id(i32 {{(noundef )?}}0)
// KNOWN: store i64 71,
// KNOWN: store i64 0,

// GENERAL: call range(i64 0, 1024) i64 @__weft_local_id(i32 {{(noundef )?}}0)
// GENERAL: load i32, {{.*}} !range
// GENERAL: call i64 @__weft_global_id(i32 {{(noundef )?}}1)
kernel void k(global ulong *data, int number)
{
    data[0] = get_local_id(0);
    data[1] = get_local_size(0) + number;
    data[2] = get_global_id(1);
}
