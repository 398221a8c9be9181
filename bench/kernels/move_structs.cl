// Streaming through an array of structures.
typedef struct {
    float x, y, z;
    float vx, vy, vz;
} Particle;

__kernel void move_structs(__global const Particle *in, __global Particle *out, float dt, int n)
{
    int i = get_global_id(0);
    if (i < n) {
        Particle p = in[i];
        p.vz -= 9.81f * dt;
        p.x += p.vx * dt;
        p.y += p.vy * dt;
        p.z += p.vz * dt;
        out[i] = p;
    }
}
