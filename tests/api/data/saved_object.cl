/* The source of the saved binaries format-N-object-*.bin, which clCompileProgram made with -cl-std=CL2.0. */
int factor(void);

global int offset = 5;

int add_offset(int x)
{
    return x + offset;
}

kernel void get(global int *out)
{
    *out = mul24(factor(), 10) + convert_int_sat(fabs(-2.0f));
}
