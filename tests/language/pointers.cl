// Pointer arithmetic, comparison and casts, in each address space.
#include "check.h"

typedef struct { int a[3]; } Triple;

void swap(int **a, int **b) { int *t = *a; *a = *b; *b = t; }
int rowSum(int rows[][3], int row) { return rows[row][0] + (*(rows + row))[1] + 2[rows[row]]; }

TEST(k) {
    int a[2][3] = {{1, 2, 3}, {4, 5, 6}}, x = 10, y = 20;
    int *p = a[one], *q = &x, *r = &y, (*row)[3] = a;
    CHECK(*p++ == 4 && *++p == 6 && p[-one] == 5 && *(p - 2u) == 4 && p - a[1] == 2 && a[1] - p == -2);
    CHECK(p > a[1] && p <= p && p != q && a[1] + 3 > p && !(p == 0) && p != NULL);
    CHECK(sizeof *row == 12 && (*++row)[one] == 5 && rowSum(a, one) == 15 && (Triple *)row - (Triple *)a == 1);
    swap(&q, &r);
    *q += 1;
    CHECK(y == 21 && *r == 10 && *(one ? q : r) == 21 && (one ? 0 : q) == 0);
    CHECK(*(int *)((size_t)a[0] + 4 * one) == 2 && ((char *)&y)[one - 1] == 21 && (char *)p - (char *)a == 20);

    local int shared[4];
    local int single;
    local int *l = shared + one;
    l[one] = 7;
    single = 8;
    global int *g = result + 2 * one;
    CHECK(shared[2] == 7 && *&single == 8 && g - result == 2 && g[-1] > 0);
}

//! run k global=1
//! arg result = 0 0
//! arg one = 1
//! want result = 0 6
