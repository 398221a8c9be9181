// Assigns each point to its nearest centre.
__kernel void kmeans(__global const float *features, __global const float *centres, __global uint *membership,
                     int points, int clusters, int dimensions)
{
    int point = get_global_id(0);
    if (point < points) {
        float nearest = FLT_MAX;
        int best = 0;
        for (int c = 0; c < clusters; c++) {
            float distance = 0.0f;
            for (int d = 0; d < dimensions; d++) {
                float difference = features[d * points + point] - centres[c * dimensions + d];
                distance += difference * difference;
            }
            if (distance < nearest) {
                nearest = distance;
                best = c;
            }
        }
        membership[point] = best;
    }
}
