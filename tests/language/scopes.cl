// Names hide each other as in C, and a program's own functions hide the built-in ones.
#include "check.h"

typedef int T;
typedef unsigned int uint;
struct T { T T; };

static inline int twice(int);
int __attribute__((overloadable)) which(int x) { return 1; }
int __attribute__((overloadable)) which(float x) { return 2; }
int __attribute__((overloadable)) which(float2 x) { return 3; }
int __attribute__((overloadable)) which(global int *x) { return 4; }
int __attribute__((overloadable)) which(private int *x) { return 5; }

kernel void helper(global int *result, int add) { result[1] += add; }

TEST(k) {
    T x = 1;
    struct T s = {2};
    {
        float T = 0.5f, min = 3;
        int x = s.T;
        CHECK(T * x == 1 && min == 3);
    }
    for (int x = 5; x < 6; x++) {
        int x = 9;
        CHECK(x == 9);
    }
    CHECK(x == 1 && (min)(x, 7) == 1 && twice(one) == 2);
    CHECK(which((char)one) == 1 && which(1.0f) == 2 && which((float2)0) == 3 && which(result) == 4 && which(&x) == 5);
    helper(result, 100);
}

static inline int twice(int x) { return 2 * x; }

//! run k global=1
//! arg result = 0 0
//! arg one = 1
//! want result = 0 104
