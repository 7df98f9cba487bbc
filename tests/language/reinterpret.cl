// as_TYPE regroups little-endian bytes.
#include "check.h"

TEST(k) {
    ulong word = 0x8877665544332211ul * one;
    SAME(as_uchar8(word), (uchar8)(0x11, 0x22, 0x33, 0x44, 0x55, 0x66, 0x77, 0x88));
    SAME(as_short4(word), (short4)(0x2211, 0x4433, 0x6655, -0x7789));
    SAME(as_int2(as_char8(word)), (int2)(0x44332211, 0x88776655));
    CHECK(as_ulong(as_short4(word)) == word && as_ulong(as_float2(word)) == word && as_ulong(as_double(word)) == word);
    CHECK(as_int((char4)(-one, 0, -1, 0)) == 0x00ff00ff && as_long((int2)(-one, 0)) == 0xffffffffl);
    CHECK(as_char((uchar)(200 * one)) == -56 && as_ushort((short)-one) == 65535 && as_float(0x3f800000 * one) == 1);
    SAME(as_int3((float4)(1, 2, -0.0f, 5) * one), (int3)(0x3f800000, 0x40000000, 0x80000000));
}

//! run k global=1
//! arg result = 0 0
//! arg one = 1
//! want result = 0 7
