/* Tests the integer functions, conversions, relations, shuffles, loads and stores at their edge cases. */
#include "claims.h"

static void integer_functions_neither_overflow_nor_wrap(void **state)
{
    check_claims(*state, "int", "-cl-std=CL3.0", 1,
                 STRINGS("abs(V(INT_MIN)) == 0x80000000u", "abs_diff(V(INT_MIN), V(INT_MAX)) == UINT_MAX",
                         "add_sat(V(INT_MAX), V(1)) == INT_MAX", "sub_sat(V(INT_MIN), V(1)) == INT_MIN",
                         "hadd(V(INT_MAX), V(INT_MAX - 1)) == INT_MAX - 1", "rhadd(V(-3), V(0)) == -1",
                         "mul_hi(V(-2), V(INT_MAX)) == -1", "mad_sat(V(65536), V(-65536), V(5)) == INT_MIN",
                         "mad24(V(-300), V(200), V(7)) == -59993", "clz(V(0)) == 32", "ctz(V(48)) == 4",
                         "popcount(V(-2)) == 31", "rotate(V(0x12345678), V(-4)) == (int)0x81234567",
                         "upsample(V(-1), (uint)V(2)) == -0xfffffffeL",
                         "all(clamp((T3)(V(-5), 1, 9), 0, 4) == (T3)(0, 1, 4))"));
    check_claims(*state, "ulong", "", 1,
                 STRINGS("mul_hi(V(ULONG_MAX), V(ULONG_MAX)) == ULONG_MAX - 1", "clz(V(1)) == 63",
                         "mad_sat(V(1UL << 32), V(1UL << 32), V(0)) == ULONG_MAX",
                         "mad_sat((long)V(LONG_MAX), 2L, -LONG_MAX) == LONG_MAX",
                         "mul_hi((long)V(-1), 1L) == -1"));
    check_claims(*state, "char", "-cl-std=CL3.0", 1,
                 STRINGS("add_sat((T)V(100), (T)V(100)) == 127", "sub_sat((uchar)V(1), (uchar)2) == 0",
                         "clz((T)V(1)) == 7", "ctz((T)V(0)) == 8", "rotate((T)V(0x41), (T)V(9)) == (T)0x82",
                         "add_sat((uchar)V(-1), (uchar)1) == 255", "sub_sat((T)V(-100), (T)V(100)) == -128",
                         "sub_sat((T)V(0), (T)V(-128)) == 127", "add_sat((short)V(-5), (short)3) == -2",
                         "sub_sat((ulong)V(16), 1UL << 40) == 0", "sub_sat((ushort)V(7), (ushort)2) == 5",
                         "popcount((T)V(-2)) == 7", "popcount((ushort)V(-1)) == 16", "clz((short)V(-1)) == 0",
                         "clz((ushort)V(0)) == 16", "ctz((short)(V(-128) * 256)) == 15",
                         "all(abs((T2)((T)V(-128), 5)) == (uchar2)(128, 5))"));
}

static void bit_fields_and_byte_products_are_right(void **state)
{
    check_claims(*state, "uint", "", 1,
                 STRINGS("bitfield_insert(V(0xffffffff), V(0x12), 8, 8) == 0xffff12ff",
                         "bitfield_insert(V(7), V(9), 32 * one, 0) == 7",
                         "bitfield_insert(V(7), V(9), 0, 32 * one) == 9",
                         "bitfield_extract_signed(V(0xf00), 8, 4) == -1",
                         "bitfield_extract_unsigned(V(0xf00), 8, 4) == 15",
                         "bitfield_extract_signed(V(0xf00), 8, one - 1) == 0",
                         "bit_reverse(V(6)) == 0x60000000",
                         "dot_4x8packed_uu_uint(V(0xff020304), V(0xff010101)) == 65034",
                         "dot(as_char4(V(0xff020304)), as_uchar4(V(0xff010101))) == -246",
                         "dot_acc_sat(as_char4(V(0x80808080)), (char4)127, INT_MIN + 5) == INT_MIN"));
}

static void conversions_round_and_saturate(void **state)
{
    check_claims(
        *state, "float", "", 1,
        STRINGS("convert_int(V(-2.7f)) == -2", "convert_int_rte(V(2.5f)) == 2",
                "convert_int_rtp(V(2.1f)) == 3", "convert_int_rtn(V(-2.1f)) == -3",
                "convert_int_sat(V(3e9f)) == INT_MAX", "convert_int_sat(V(-3e9f)) == INT_MIN",
                "convert_int_sat(V(NAN)) == 0", "convert_ulong_sat(V(-1)) == 0",
                "convert_long_sat(V(INFINITY)) == LONG_MAX",
                "all(convert_uchar4_sat_rte((T4)(V(-3), 254.5f, 300, NAN)) == (uchar4)(0, 254, 255, 0))",
                "convert_half_rtz(V(1e9f)) == 65504", "convert_half_rtp(V(1e-20f)) == 0x1p-24f",
                "convert_half_rtn(V(-1.0001f)) == -1 - 0x1p-10f"));
    check_claims(*state, "double", "", 1,
                 STRINGS("convert_float_rtz(V(1e300)) == FLT_MAX",
                         "convert_float_rtp(V(1 + 0x1p-40)) == 1 + FLT_EPSILON",
                         "convert_half(V(1 + 0x1p-11 + 0x1p-40)) == 1 + 0x1p-10f"));
    check_claims(*state, "long", "", 1,
                 STRINGS("convert_float_rtz(V(LONG_MAX)) == 0x1.fffffep62f",
                         "convert_double_rtn(V(LONG_MIN + 1)) == -0x1p63",
                         "convert_float_rtp(V(0x1000001)) == 0x1000002",
                         "convert_half_rtz(V(-100000)) == -65504", "convert_ushort_sat(V(-1)) == 0",
                         "convert_char_sat((ulong)V(-1)) == 127"));
}

static void relations_give_one_or_all_bits(void **state)
{
    check_claims(
        *state, "float", "", 1,
        STRINGS("isless(V(1), V(2)) == 1", "isless((T2)V(1), (T2)(2, NAN)).x == -1",
                "!isequal(V(NAN), V(NAN))", "isnotequal(V(NAN), V(NAN))", "!islessgreater(V(1), V(NAN))",
                "!isnormal(V(1e-40f))", "any((int3)(0, 1, -one))", "!any((int3)(0, 1, one))",
                "!all((int2)(-one, 1))", "select(V(1), V(2), one) == 2",
                "all(select((T2)V(1), (T2)2, (int2)(one, -1)) == (T2)(1, 2))",
                "bitselect(V(3), V(-1), -0.0f) == -3",
                "all(shuffle((T4)(V(1), 2, 3, 4), (uint2)(7 * one, 1)) == (T2)(4, 2))",
                "all(shuffle2((T2)(V(1), 2), (T2)(3, 4), (uint4)(3 * one, 0, 6, 5)) == (T4)(4, 1, 3, 2))"));
}

static void loads_and_stores_touch_only_their_elements(void **state)
{
    struct fixture *fixture = *state;
    cl_kernel kernel =
        build_kernel(fixture, SOURCE(kernel void copy(global const float *in, global half *out) {
                         vstore_half3_rtz(vload3(1, in), 0, out + 1);
                         vstorea_half3(vload_half3(0, out + 1) * 2, 1, out);
                         vstore_half_rtp(vload4(0, in + 1).w, 8, out);
                     }),
                     "");
    const float in[] = {0, 0, 0, 1, 2.0001F, -1e6F};
    const cl_half before[] = {9, 9, 9, 9, 9, 9, 9, 9, 9, 9};
    const cl_half expected[] = {9, 0x3c00, 0x4000, 0xfbff, 0x4000, 0x4400, 0xfc00, 9, 0x4001, 9};
    cl_mem out = make_buffer(fixture, sizeof(before), before);
    RUN_KERNEL(fixture, kernel, RANGE(1, 0), ARG(make_guarded_buffer(fixture, sizeof(in), in)), ARG(out));
    assert_buffer(fixture, out, expected, COUNT_OF(expected));
}

int main(int argc, char **argv)
{
    return RUN_TESTS(argc, argv, ON_EACH_DEVICE(integer_functions_neither_overflow_nor_wrap),
                     ON_EACH_DEVICE(bit_fields_and_byte_products_are_right),
                     ON_EACH_DEVICE(conversions_round_and_saturate),
                     ON_EACH_DEVICE(relations_give_one_or_all_bits),
                     ON_EACH_DEVICE(loads_and_stores_touch_only_their_elements));
}
