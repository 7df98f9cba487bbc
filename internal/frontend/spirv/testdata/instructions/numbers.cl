// Moduli, bit fields, and integers of unusual widths.
#include "check.h"

OP int __spirv_SMod(int, int);
OP char __spirv_SMod(char, char);
OP float __spirv_FMod(float, float);
OP float __spirv_FRem(float, float);
OP short __spirv_SNegate(short);
OP uchar __spirv_Not(uchar);
OP ushort __spirv_BitReverse(ushort);
OP ulong __spirv_BitReverse(ulong);
OP int __spirv_BitFieldSExtract(int, int, int);
OP ulong __spirv_BitFieldUExtract(ulong, int, int);
OP uint __spirv_BitFieldInsert(uint, uint, int, int);
OP ushort __spirv_ConvertFToBF16INTEL(float);
OP float __spirv_ConvertBF16ToFINTEL(ushort);
uint fshl(uint, uint, uint) __asm__("llvm.fshl.i32"), fshr(uint, uint, uint) __asm__("llvm.fshr.i32");

TEST(k) {
    CHECK(__spirv_SMod(-7 * one, 3) == 2 && __spirv_SMod(7 * one, -3) == -2 && __spirv_SMod(-6 * one, 3) == 0);
    CHECK(__spirv_SMod((char)(-7 * one), (char)-3) == -1 && __spirv_SMod((char)(7 * one), (char)-3) == -2);
    CHECK(__spirv_FMod(-7.5f * one, 2.0f) == 0.5f && __spirv_FRem(-7.5f * one, 2.0f) == -1.5f);
    CHECK(__spirv_SNegate((short)one) == -1 && __spirv_Not((uchar)one) == 254);
    CHECK(__spirv_BitReverse((ushort)(3 * one)) == 0xc000 && __spirv_BitReverse((ulong)(6 * one)) == 3ul << 61);
    CHECK(__spirv_BitFieldSExtract(0xe0 * one, 4, 4) == -2 && __spirv_BitFieldSExtract(-one, 4, 0) == 0);
    CHECK(__spirv_BitFieldUExtract(~0ul, 60, 4 * one) == 15 && __spirv_BitFieldUExtract(~0ul, 0, 64 * one) == ~0ul);
    CHECK(__spirv_BitFieldInsert(0xffffu, 0x12u, 4, 4 * one) == 0xff2f && __spirv_BitFieldInsert(7u, 0u, 0, one - 1) == 7);
    CHECK(__spirv_ConvertFToBF16INTEL(0x1.01p0f * one) == 0x3f80 && __spirv_ConvertFToBF16INTEL(0x1.03p0f * one) == 0x3f82);
    CHECK(__spirv_ConvertBF16ToFINTEL((ushort)(0xc040 * one)) == -3);

    _BitInt(24) small = 0x7fffff * one;
    unsigned _BitInt(33) large = -one;
    CHECK((_BitInt(24))(small << 1) >> 1 == -1 && (long)(_BitInt(24))-small == -0x7fffff && (float)small == 0x7fffff);
    CHECK((ulong)large == 0x1ffffffff && large + (unsigned _BitInt(33))2 == 1);

    struct { _BitInt(56) bits; } room;
    ((char *)&room)[7] = 9;
    room.bits = -one;
    CHECK(((char *)&room)[7] == 9 && room.bits == -1);

    uint product;
    CHECK(!__builtin_umul_overflow(3 * one, 5, &product) && product == 15 && !__builtin_umul_overflow(one - 1, 5, &product));
    CHECK(__builtin_umul_overflow(0x10000 * one, 0x10000, &product));
    CHECK(fshl(0xab, 0xcd000000, 8 * one) == 0xabcd && fshl(1, 2, 32 * one) == 1 && fshr(1, 2, 32 * one) == 2);
    CHECK(fshr(1, 2, one) == 0x80000001 && __builtin_rotateright8(0x81, one) == 0xc0);

    long key = (long)one << 40;
    switch (key) {
    case 0: case 1: case 2: case 3: case 4: case 5: case 1L << 41: case -1: CHECK(0); break;
    case 1L << 40: key = 0; break;
    default: CHECK(0);
    }
    CHECK(key == 0);
}

//! options -cl-std=CL2.0
//! run global=1
//! arg line = 0
//! arg one = 1
//! want line = 0
