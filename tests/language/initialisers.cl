// Designators, elided braces, strings and constant data.
#include "check.h"

typedef struct { int x, y; } Point;
typedef struct { char name[4]; Point corners[2]; float2 scale; } Shape;

constant int primes[] = {2, 3, 5, [5] = 13, 17};
constant int grid[2][3] = {1, 2, 3, 4};
constant Shape shapes[] = {{"box", 1, 2, 3, 4, 2}, [2].corners[1].y = 9, (float2)(7), "abcd"};
constant char greeting[] = "a\tb" "c";
constant int *constant third = &primes[2];
constant char *constant words[] = {"zero", "one" + 1, 0};
constant float4 tint = (float4)(1, 2, 3, 4).wzyx * 2;
constant int primeCount = sizeof(primes) / sizeof *primes;
extern constant short later[];
constant short later[] = {[0 ... 2] = -1, 5};

TEST(k) {
    CHECK(primeCount == 7 && primes[3 * one] == 0 && primes[6 * one] == 17 && grid[one][0] == 4 && grid[1][one] == 0);
    CHECK(sizeof shapes == 4 * sizeof(Shape) && shapes[0].corners[one].x == 3 && shapes[0].scale.y == 2 && shapes[0].name[3] == 0);
    CHECK(shapes[2 * one].corners[1].y == 9 && shapes[2].scale.y == 7 && shapes[3 * one].name[3] == 'd' && shapes[one].scale.x == 0);
    CHECK(sizeof greeting == 5 && greeting[one] == 9 && greeting[3] == 'c' && "xyz"[one] == 'y');
    CHECK(third[-one] == 3 && words[one][0] == 'n' && words[one - 1][3] == 'o' && !words[2 * one]);
    CHECK(tint.x == 8 && tint[3 * one] == 2 && later[2 * one] == -1 && later[3] == 5);

    const int n = 3;
    int sized[n + 1] = {one, [n] = 2};
    CHECK(sizeof sized == 16 && sized[0] == 1 && sized[2 * one] == 0 && sized[3] == 2);
    Point p = {.y = one}, points[3] = {p, {5}, [2].x = 1, [2].y = 8, [2] = {.x = 6}};
    CHECK(p.x == 0 && points[0].y == 1 && points[one].x == 5 && points[1].y == 0 && points[2].x == 6 && points[2].y == 0);
    union { char c; int i; } u[2] = {{.i = 0x100 + one}, 3};
    CHECK(u[0].c == 1 && u[one].c == 3);
    int scalar = {4};
    CHECK(scalar == 4 && ((int[]){4, 5, 6})[2 * one] == 6 && (&(Point){.y = 2})->y == 2 && (int){7} == 7);

    for (int round = 0; round < 2 * one; round++) { // each pass starts afresh
        int table[80] = {[0 ... 79] = 3}, few[3] = {1, 2};
        CHECK(table[70 * one] == 3 && few[2 * one] == 0 && few[one] == 2);
        table[70] = few[2] = few[1] = 9;
    }
}

//! run k global=1
//! arg result = 0 0
//! arg one = 1
//! want result = 0 12
