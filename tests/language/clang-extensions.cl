// Statement expressions, typeof, vector attributes and __builtin_ functions.
#include "check.h"

#define LARGER(a, b) ({ __typeof__(a) x_ = (a); __typeof__(b) y_ = (b); x_ > y_ ? x_ : y_; })
typedef float vec2 __attribute__((ext_vector_type(2)));
_Static_assert(sizeof(vec2) == 8 && __builtin_types_compatible_p(vec2, float2), "a vec2 is a float2");

int firstOdd(int n) { for (;; n++) (void)(1 + ({ if (n & 1) return n; 0; })); }

TEST(k) {
    int n = one;
    CHECK(LARGER(n++, 0.5f) == 1 && n == 2 && firstOdd(4 * one) == 5);
    uint x = 0x00f00100u * one;
    CHECK(__builtin_clz(x) == 8 && __builtin_ctz(x) == 8 && __builtin_popcount(x) == 5 && __builtin_parity(x) == 1);
    CHECK(__builtin_ffs(x) == 9 && __builtin_ffs(one - 1) == 0 && __builtin_clzl(x) == 40 && __builtin_ctzl((ulong)x << 32) == 40);
    CHECK(__builtin_bswap32(x) == 0x0001f000 && __builtin_bswap16(0x1234 * one) == 0x3412 && __builtin_bswap64(x) == 0x0001f00000000000);
    CHECK(__builtin_bitreverse32(x) == 0x00800f00 && __builtin_rotateleft32(x, 12) == 0x0010000f && __builtin_rotateright64(x, 12) == 0x1000000000000f00);
    CHECK(__builtin_fabsf(-one) == 1 && sizeof(__builtin_fabsf(1)) == 4 && __builtin_sqrt(9 * one) == 3 && __builtin_abs(-one) == 1);
    CHECK(__builtin_expect(n, 0) == 2 && __builtin_constant_p(1 + 2) && __builtin_choose_expr(0, 1.5f, 2) == 2 && __builtin_inff() == INFINITY);
    int4 v = (int4)(1, 2, 3, 4) * one;
    SAME(__builtin_shufflevector(v, -v, 7, 0), (int2)(-4, 1));
    SAME(__builtin_convertvector(v, float4), (float4)(1, 2, 3, 4));
    uchar bytes[8];
    __builtin_memset(bytes, 0xab, 8);
    __builtin_memcpy(bytes + 1, &x, 3 * one);
    CHECK(bytes[0] == 0xab && bytes[2] == 1 && bytes[3] == 0xf0 && bytes[4] == 0xab);

    int sum = 0;
#pragma unroll 2
    for (int i = 0; i < 5 * one; i++) sum += i;
#pragma unroll
    for (int i = 0; i < 3; i++) sum += 100;
    CHECK(sum == 310);
}

//! run k global=1
//! arg result = 0 0
//! arg one = 1
//! want result = 0 11
