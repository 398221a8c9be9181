// Spheres with shadows and reflections, written with structs and float3.
typedef struct {
    float3 origin, direction;
} Ray;

typedef struct {
    float x, y, z, radius, albedo;
} Sphere;

typedef struct {
    float distance;
    int sphere;
} Hit;

bool trace(const Ray *ray, __global const Sphere *spheres, int count, Hit *hit)
{
    hit->distance = INFINITY;
    hit->sphere = -1;
    for (int i = 0; i < count; i++) {
        Sphere s = spheres[i];
        float3 offset = (float3)(s.x, s.y, s.z) - ray->origin;
        float along = dot(offset, ray->direction);
        float discriminant = along * along - dot(offset, offset) + s.radius * s.radius;
        if (discriminant < 0.0f)
            continue;
        float distance = along - sqrt(discriminant);
        if (distance > 0.01f && distance < hit->distance) {
            hit->distance = distance;
            hit->sphere = i;
        }
    }
    return hit->sphere >= 0;
}

__kernel void ray_tracer(__global const Sphere *spheres, __global float *picture, int count, int n)
{
    int x = get_global_id(0), y = get_global_id(1);
    const float3 light = (float3)(0.48f, 0.6f, -0.64f);
    Ray ray = {(float3)(0.0f), normalize((float3)((float)x / n - 0.5f, (float)y / n - 0.5f, 1.0f))};
    float brightness = 0.0f, share = 1.0f;
    for (int bounce = 0; bounce < 3; bounce++) {
        Hit hit, blocker;
        if (!trace(&ray, spheres, count, &hit)) {
            brightness += 0.2f * share;
            break;
        }
        Sphere s = spheres[hit.sphere];
        ray.origin += hit.distance * ray.direction;
        float3 normal = normalize(ray.origin - (float3)(s.x, s.y, s.z));
        Ray shadow = {ray.origin, light};
        if (dot(normal, light) > 0.0f && !trace(&shadow, spheres, count, &blocker))
            brightness += share * s.albedo * dot(normal, light);
        ray.direction -= 2.0f * dot(ray.direction, normal) * normal;
        share *= 0.5f;
    }
    picture[y * n + x] = brightness;
}
