// With FP_CONTRACT off, a product is rounded before it is added.
#include "check.h"

TEST(k) {
#pragma OPENCL FP_CONTRACT OFF
    float x = 1 + 0x1p-12f * one;
    CHECK(x * x - (1 + 0x1p-11f) == 0);
    CHECK(fma(x, x, -(1 + 0x1p-11f)) == 0x1p-24f);
}

//! run k global=1
//! arg result = 0 0
//! arg one = 1
//! want result = 0 2
