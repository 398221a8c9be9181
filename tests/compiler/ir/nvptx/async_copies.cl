// RUN: NEW output -t sm_90 -l 64 -p
// RUN: OLD output -t sm_75 -l 64 -p
// An aligned copy moves 16 bytes at a time. Where it is asynchronous, a barrier waits for it.

// NEW: cp.async.cg.shared.global {{.*}}, 16;
// NEW: cp.async.wait_all;
// NEW-NEXT: bar.sync
// OLD-NOT: cp.async
// OLD: st.shared.{{v4.b32|v2.b64}}
kernel void k(global float *in, global float *out)
{
    local float tile[256] __attribute__((aligned(16)));
    event_t event = async_work_group_copy(tile, in, 256, 0);
    wait_group_events(1, &event);
    out[get_local_id(0)] = tile[255 - get_local_id(0)];
}
