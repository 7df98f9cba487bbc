// What the specification leaves open, or Clang refuses, has the result that docs/reference/language.md gives.
#include "check.h"

int abs(int x) { return 42; }
#define fabs(x) 0

TEST(k) {
    CHECK(abs(-one) == 42 && abs_diff(one, 3) == 2 && copysign(2.0f, -one) == -2);
    int3 t = (int3)(1, 2, 3) * one;
    t[5 * one] = 9;
    CHECK(t.hi.y == 0 && t[3 * one] == 0 && as_int4(t).w == 0);
    SAME(t, (int3)(1, 2, 3));
    CHECK(INT_MAX + one == INT_MIN && (int)(1e20f * one) == INT_MIN && (uchar)(300.0f * one) == 44);
    SAME((uchar2)(1, 255) + 1, (uchar2)(2, 0));
    SAME((float2)(1, 3) * 0.5, (float2)(0.5f, 1.5f));
    float4 partial = {one, 2};
    SAME(partial, (float4)(1, 2, 0, 0));
    CHECK((size_t)&((struct { int a, b[4]; } *)0)->b[2] == 12);
}

//! run k global=1
//! arg result = 0 0
//! arg one = 1
//! want result = 0 8
