// A read is checked even if nothing uses it, and a constant index does not excuse one.
kernel void k(global int *a) {
    int unused = a[4];
    int few[2] = {1, a[1]};
    a[0] = few[2];
}

// So is each of several reads at one place in the source.
typedef struct { int a, b, c; } Triple;
#define BOTH(p, q) (p[0], q[9])
kernel void several(global int *a) {
    int2 odd = ((global int4 *)a)->xw;
    Triple t = *(global Triple *)(a + 1);
    BOTH(a, a);
    a[0] = odd.x + t.a;
}

//! run several global=1 checks=safe
//! arg a = 3*9
//! want a = 18 9 9
//! finding 12: out-of-bounds: read at index 3
//! finding 13: out-of-bounds: read at index 3
//! finding 14: out-of-bounds: read at index 9
//! run k global=1 checks=safe,all
//! arg a = 4*9
//! want a = 0 9 9 9
//! finding 3: out-of-bounds: read at index 4 is outside buffer "a" (4 elements)
//! finding 5: out-of-bounds: read at index 2 is outside private array "few" (2 elements)
