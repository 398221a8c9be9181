/* The lattice Boltzmann method on a square that wraps around. Each cell holds how much fluid moves in each of
 * nine directions. Each direction has its own plane of the buffer, so that neighbours read neighbours. */
#define SPEED 0.08f
#define RELAXATION 1.95f /* Nearer to 2 means less viscous. */

constant int step_x[9] = {0, 1, 0, -1, 0, 1, -1, -1, 1};
constant int step_y[9] = {0, 0, 1, 0, -1, 1, 1, -1, -1};
constant float share[9] = {16, 4, 4, 4, 4, 1, 1, 1, 1}; /* The weight of each direction, in 36ths. */

int place(int direction, int x, int y)
{
    return (direction * SIZE + (y & (SIZE - 1))) * SIZE + (x & (SIZE - 1));
}

float equilibrium(int direction, float density, float2 velocity)
{
    float along = 3 * (step_x[direction] * velocity.x + step_y[direction] * velocity.y);

    return share[direction] / 36 * density * (1 + along + along * along / 2 - 1.5f * dot(velocity, velocity));
}

/* A band flows right through fluid that flows left, and a small wave disturbs both. */
kernel void start(global float *cells)
{
    int x = get_global_id(0), y = get_global_id(1);
    float across = (x + 0.5f) / SIZE, down = (y + 0.5f) / SIZE;
    float2 velocity = SPEED * (float2)(tanh(60 * (0.25f - fabs(down - 0.5f))), 0.05f * sinpi(2 * across));

    for (int d = 0; d < 9; d++)
        cells[place(d, x, y)] = equilibrium(d, 1, velocity);
}

/* Fluid arrives from the neighbours, and collisions draw it towards equilibrium. */
kernel void advance(global const float *before, global float *after)
{
    int x = get_global_id(0), y = get_global_id(1);
    float arrived[9], density = 0;
    float2 momentum = 0;

    for (int d = 0; d < 9; d++) {
        arrived[d] = before[place(d, x - step_x[d], y - step_y[d])];
        density += arrived[d];
        momentum += arrived[d] * (float2)(step_x[d], step_y[d]);
    }
    for (int d = 0; d < 9; d++)
        after[place(d, x, y)] = arrived[d] + RELAXATION * (equilibrium(d, density, momentum / density) - arrived[d]);
}

float2 momentum_at(global const float *cells, int x, int y)
{
    float2 sum = 0;

    for (int d = 0; d < 9; d++)
        sum += cells[place(d, x, y)] * (float2)(step_x[d], step_y[d]);
    return sum;
}

/* Shows the vorticity: red where the fluid turns one way, and blue where it turns the other. */
float4 colour_at(global const float *cells, int x, int y)
{
    float curl = momentum_at(cells, x + 1, y).y - momentum_at(cells, x - 1, y).y -
                 momentum_at(cells, x, y + 1).x + momentum_at(cells, x, y - 1).x;
    float turn = curl * 40;

    return (float4)(1 + turn, 1 - fabs(turn), 1 - turn, 1);
}

kernel void paint(global const float *cells, global uchar4 *pixels)
{
    int x = get_global_id(0), y = get_global_id(1);

    pixels[y * SIZE + x] = convert_uchar4_sat_rte(255 * colour_at(cells, x, y));
}

kernel void paint_image(global const float *cells, write_only image2d_t image)
{
    int x = get_global_id(0), y = get_global_id(1);

    write_imagef(image, (int2)(x, y), colour_at(cells, x, y));
}
