// The pragmas that change what a program means.
#include "check.h"

#pragma pack(push, 1)
struct One { char a; int b; short c; };
#pragma pack(push)
#pragma pack(4)
struct Four { char a; long b; char c __attribute__((aligned(16))); };
#pragma pack(pop)
struct OneAgain { char a; long b; };
#pragma pack(pop)
struct Plain { char a; struct One b; long c; };

#define N 1
#pragma push_macro("N")
#undef N
#define N 2
constant int inner = N;
#pragma pop_macro("N")

TEST(k) {
    CHECK(sizeof(struct One) == 7 && sizeof(struct OneAgain) == 9 && sizeof(struct Plain) == 16);
    CHECK(sizeof(struct Four) == 16 && __builtin_offsetof(struct Four, c) == 12 && _Alignof(struct Four) == 4);
    struct One row[2] = {{1, 2, 3}, {4, 5, 6}};
    CHECK(row[one].b == 5 && ((char *)row)[7 * one + 1] == 5);
    CHECK(N == 1 && inner == 2);
}

//! run k global=1
//! arg result = 0 0
//! arg one = 1
//! want result = 0 4
