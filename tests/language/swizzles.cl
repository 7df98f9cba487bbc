// Vector literals, and components read and written in registers and in memory.
#include "check.h"

TEST(k) {
    int8 v = (int8)((int2)(0, one), 2, (int3)(3, 4, 5), 6.5f, 7);
    SAME(v.lo, (int4)(0, 1, 2, 3));
    SAME(v.hi.odd, (int2)(5, 7));
    SAME(v.even.wzy, (int3)(6, 4, 2));
    SAME(v.S7700, (int4)(7, 7, 0, 0));
    CHECK((int16)(v, v + 8).sF == 15 && (v + v).s3 == 6 && v[2] == 2 && v[6 * one] == 6 && v.odd[one] == 3);
    v.s70 = v.s07;
    v.hi.lo.y = 50;
    v.s12 += (int2)(10, 20);
    v[3 * one]++;
    v.even[2 * one] = 40;
    SAME(v, (int8)(7, 11, 22, 4, 40, 50, 6, 0));

    int4 stored[2] = {{1, 2, 3, 4}, {v.lo.lo, 8, 9}};
    int4 *p = stored + one;
    p->wx = p->xw;
    (*p).y *= 2;
    stored[0][2 * one] = -3;
    stored[0].lo[one] = -2;
    SAME(stored[0], (int4)(1, -2, -3, 4));
    SAME(stored[1].xxyw, (int4)(9, 9, 22, 7));

    int3 t = {1, 2, 3};
    t.hi = (int2)(30, 40);
    t.odd.x = 20;
    SAME(t, (int3)(1, 20, 30));
    CHECK(t.hi.x == 30);
}

//! run k global=1
//! arg result = 0 0
//! arg one = 1
//! want result = 0 10
