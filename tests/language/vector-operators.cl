// Operators on vectors, and how scalars join them.
#include "check.h"

TEST(k) {
    int4 a = (int4)(1, 2, 3, 4) * one;
    SAME(a + 1, (int4)(2, 3, 4, 5));
    SAME(12 / a % 5, (int4)(2, 1, 4, 3));
    SAME(a > 2, (int4)(0, 0, -1, -1));
    SAME(!(a & 1), (int4)(0, -1, 0, -1));
    SAME((a & 1) && (a & 2), (int4)(0, 0, -1, 0));
    SAME((a & 2) || 0, (int4)(0, -1, -1, 0));
    SAME(a << (int4)(0, 1, 32, 33), (int4)(1, 4, 3, 8));
    SAME(a - 3 ? a : 9, (int4)(1, 2, 9, 9)); // only the top bit chooses
    SAME(a > 2 ? 1.5f : 0.5f, (float4)(0.5f, 0.5f, 1.5f, 1.5f));
    SAME(one ? a : -a, a);
    SAME(a++, (int4)(1, 2, 3, 4));
    SAME(~a, (int4)(-3, -4, -5, -6));

    uchar4 u = (uchar4)(250, 1, 128, 0) * (uchar)one;
    SAME(u + (uchar)10, (uchar4)(4, 11, 138, 10));
    SAME(-u, (uchar4)(6, 255, 128, 0));
    SAME(u << (uchar4)(9), (uchar4)(244, 2, 0, 0));
    SAME(u > (uchar)1, (char4)(-1, 0, -1, 0));
    SAME(u ? (char4)(1) : (char4)(2), (char4)(1, 2, 1, 2));
    SAME(as_char4(u) >> (char4)(1), (char4)(-3, 0, -64, 0));
    SAME((short2)(30000 * one) * (short)2, (short2)(-5536));

    double2 d = (double2)(0.5, -one);
    SAME(d < 0, (long2)(0, -1));
    SAME(d * 2, (double2)(1, -2));
    SAME((int4)((int2)(bool)one, (int2)((bool)one)), (int4)(-1, -1, 1, 1)); // a cast, then a literal
    SAME((int2)(2.7f * one), (int2)(2));
    CHECK(vec_step(float3) == 4 && vec_step(d) == 2 && vec_step(int) == 1 && sizeof(char3) == 4 && sizeof(long16) == 128);
}

//! run k global=1
//! arg result = 0 0
//! arg one = 1
//! want result = 0 24
