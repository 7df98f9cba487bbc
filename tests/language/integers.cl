// Literals, promotions, wrapping and conversions of integers.
#include "check.h"

TEST(k) {
    CHECK(sizeof(1) == 4 && sizeof(2147483648) == 8 && sizeof(0x80000000) == 4 && sizeof(1ul) == 8 && sizeof('a') == 4);
    CHECK(-2147483648 < 0 && -0x80000000 > 0 && 010 == 8 && 0b101 == 5);
    CHECK('\n' == 10 && '\377' == -1 && '\x41' == 'A' && '\0' == 0 && '\'' == 39);
    CHECK(!(-one < 1u) && -one < 1l && (long)-one < 1u && !(-one < 1ul));

    char c = 127 * one;
    uchar u = 255 * one;
    CHECK(c + 1 == 128 && u + 1 == 256 && sizeof(c + c) == 4 && sizeof(+c) == 4 && ~u == -256);
    CHECK(++c == -128 && u++ == 255 && u == 0);
    short s = -one;
    CHECK((ushort)s == 65535 && (uint)s == 0xffffffffu && (ulong)s == ~0ul && (uchar)s == 255);
    CHECK((long)(uint)-one == 0xffffffffl && (char)(0x1ffl * one) == -1 && (short)(ushort)(40000 * one) == -25536);
    u = 200;
    u /= -2 * one;
    CHECK(u == 156);
    s = 3;
    s *= 1.5f;
    CHECK(s == 4);

    CHECK(-7 * one / 2 == -3 && -7 * one % 2 == -1 && 7u * one / 2 == 3 && -7l * one / 2 == -3);
    CHECK(one << (33 * one) == 2 && 1l << (33 * one) == 0x200000000 && 1l << (65 * one) == 2 && one << (long)(32 * one) == 1);
    CHECK(-8 * one >> 1 == -4 && 0x80000000u * one >> 31 == 1 && (uchar)one << 9 == 512);

    bool b = 256 * one;
    CHECK(b == 1 && (bool)(0.5f * one) && (bool)((1l << 40) * one) && b + b == 2);
    b += 1;
    CHECK(b == 1);
    b ^= 1;
    CHECK(!b && sizeof(true) == 1);
    CHECK(INT_MIN == -INT_MAX - 1 && LONG_MAX == 0x7fffffffffffffff && UINT_MAX + one == 0 && CHAR_MIN == -128);
}

//! run k global=1
//! arg result = 0 0
//! arg one = 1
//! want result = 0 17
