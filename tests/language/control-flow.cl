// Loops, switch, goto, and the order in which things are evaluated.
#include "check.h"

int classify(long x) {
    int r = 0;
    switch (x) {
    case -5: r += 1;
    default: r += 2;
    case 7: r += 4; break;
    case 1l << 40: return 8;
    case 10 ... 19: return 9;
    case 0: case 1: case 2: return 10;
    case LONG_MIN: return 11;
    }
    return r;
}

int duff(int n) {
    int sum = 0, rounds = (n + 2) / 3;
    switch (n % 3) {
    case 0: do { sum += 1;
    case 2:      sum += 10;
    case 1:      sum += 100; } while (--rounds > 0);
    }
    return sum;
}

int count(int *calls, int value) { return ++*calls, value; }

TEST(k) {
    CHECK(classify(-5 * one) == 7 && classify(3 * one) == 6 && classify(7 * one) == 4 && classify((1l << 40) * one) == 8);
    CHECK(classify(10 * one) == 9 && classify(19 * one) == 9 && classify(20 * one) == 6 && classify(one) == 10 && classify(LONG_MIN + one - 1) == 11);
    CHECK(duff(3 * one) == 111 && duff(4 * one) == 211 && duff(5 * one) == 221);

    int sum = 0;
    for (int i = 0, j = 10; i < j; i++, j--) {
        switch ((uchar)(i * one)) {
        case 1: continue;
        case 2: break;
        case 256: sum = -1000;
        default: sum += 100;
        }
        sum += j;
    }
    CHECK(sum == 331);
    int n = 0;
    do { if (++n < 3) continue; n += 10; } while (n < 2 * one);
    CHECK(n == 2);
    if (one) goto inside;
    while (n < 5) { n += 100; inside: n++; }
    CHECK(n == 104);
again:
    if (--n > 90) goto again;
    if (0) { skipped: n = -n; } else if (n > 0) goto skipped;
    CHECK(n == -90);

    int calls = 0, slots[3] = {0};
    CHECK((count(&calls, 0) && count(&calls, 1)) + (count(&calls, 2) || count(&calls, 3)) == 1 && calls == 2);
    CHECK((one ? count(&calls, 5) : count(&calls, 6)) == 5 && calls == 3);
    slots[count(&calls, 1)] += 7;
    slots[count(&calls, 1)]++;
    CHECK(slots[1] == 8 && calls == 5 && sizeof(count(&calls, 0)) == 4 && calls == 5);
    CHECK((count(&calls, 4) ?: 9) == 4 && (count(&calls, 0) ?: 9) == 9 && calls == 7);
}

//! run k global=1
//! arg result = 0 0
//! arg one = 1
//! want result = 0 11
