// Floating-point literals, conversions and comparisons, with half arithmetic.
#include "check.h"

#pragma OPENCL EXTENSION cl_khr_fp16 : enable

TEST(k) {
    CHECK(sizeof(1.0) == 8 && sizeof(1.f) == 4 && sizeof(1.0h) == 2 && sizeof(1.f + 1l) == 4 && sizeof(1.0h + 1) == 2);
    CHECK(0x1.8p1f == 3 && .5e1 == 5 && 0.1f != 0.1 && as_uint(FLT_MAX) == 0x7f7fffff && as_uint(M_PI_F) == 0x40490fdb);
    CHECK(as_uint(1.00000005960464477539062500001f) == 0x3f800001); // rounding through double would give 1
    CHECK(as_uint(-(0.0f * one)) == 0x80000000 && as_ulong(DBL_EPSILON) == 0x3cb0000000000000);
    CHECK((int)(-2.9f * one) == -2 && (uint)(3e9f * one) == 3000000000u && (ulong)(1e19 * one) == 10000000000000000000ul);
    CHECK((float)(0xffffffffu * one) == 0x1p32f && (double)(~0ul * one) == 0x1p64 && (float)(16777217 * one) == 16777216);
    float nan = NAN * one, x = one;
    CHECK(nan != nan && !(nan == nan) && !(nan < x) && !(nan >= x) && nan && !(-0.0f * one) && INFINITY > FLT_MAX * x);
    CHECK(x++ == 1 && --x == 1);

    half h = 2048 * one;
    CHECK(h + 1.0h + 1.0h == 2048 && h + 1.0f == 2049 && h * h == INFINITY && as_ushort(h) == 0x6800);
    CHECK((half)((1 + 0x1p-11 + 0x1p-40) * one) == 1 + 0x1p-10f && (half)((1 + 0x1p-11) * one) == 1);
    half2 pair[2] = {(half2)(1.5h, h), (half2)(0.1f)};
    CHECK(as_uint(pair[one - 1]) == 0x68003e00 && as_ushort(pair[one].y) == 0x2e66 && as_half((ushort)(0xc000 * one)) == -2);
}

//! run k global=1
//! arg result = 0 0
//! arg one = 1
//! want result = 0 11
