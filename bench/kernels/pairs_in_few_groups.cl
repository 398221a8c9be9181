// Screened potentials between all atoms within a cut-off, written for a CPU: a few groups of one work-item, each
// of which takes a share of the atoms past one tile of the others after another.
#define TILE 32

typedef struct {
    float x, y, z, charge;
} Atom;

__kernel void pairs_in_few_groups(__global const float4 *atoms, __global float *potentials, int n)
{
    __local Atom tile[TILE];
    int first = get_group_id(0) * n / get_num_groups(0), end = (get_group_id(0) + 1) * n / get_num_groups(0);
    for (int start = 0; start < n; start += TILE) {
        for (int j = 0; j < TILE; j++) {
            float4 atom = atoms[start + j];
            tile[j].x = atom.x;
            tile[j].y = atom.y;
            tile[j].z = atom.z;
            tile[j].charge = atom.w;
        }
        for (int i = first; i < end; i++) {
            float4 self = atoms[i];
            float sum = start ? potentials[i] : 0.0f;
            for (int j = 0; j < TILE; j++) {
                float dx = tile[j].x - self.x, dy = tile[j].y - self.y, dz = tile[j].z - self.z;
                float squared = dx * dx + dy * dy + dz * dz;
                if (squared < 0.25f)
                    sum += tile[j].charge * (0.25f - squared) * exp(-squared) * rsqrt(squared + 0.01f);
            }
            potentials[i] = sum;
        }
    }
}
