// RUN: MODEST optimised -t sm_90 -l 64 -c 2=1000
// RUN: HUGE optimised -t sm_90 -l 64 -c 2=4294967290
// A counter cannot wrap on its way to a stable bound, even one that is left unbound, unless that is huge.

// MODEST: add nuw nsw i{{32|64}} %{{.*}}, 256
// HUGE-NOT: add nuw nsw i{{32|64}} %{{.*}}, 256
// HUGE: add i32 %{{.*}}, 64
kernel void k(global const float *in, global float *out, uint count)
{
    float sum = 0;
    for (uint i = get_local_id(0); i < count; i += 64)
        sum += in[i];
    out[get_global_id(0)] = sum / count;
}
