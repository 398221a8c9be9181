// The angle from each point to a fixed one, in double precision.
__kernel void great_circle_double(__global const double *latitudes, __global const double *longitudes,
                                  __global double *out, double latitude, double longitude, int n)
{
    int i = get_global_id(0);
    if (i < n) {
        double north = sin(0.5 * (latitudes[i] - latitude)), east = sin(0.5 * (longitudes[i] - longitude));
        double h = north * north + cos(latitudes[i]) * cos(latitude) * east * east;
        out[i] = 2.0 * atan2(sqrt(h), sqrt(1.0 - h));
    }
}
