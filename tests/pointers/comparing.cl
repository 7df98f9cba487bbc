// Pointers compare and subtract as addresses do, with null and aliased arguments too.
kernel void k(global int *a, global int *b, global int *c, global int *out) {
    int steps = 0;
    for (global int *p = a + 3; p >= a; p--)
        steps++;
    out[0] = steps;
    out[1] = (a + 3) - (a + 1);
    out[2] = a == b;
    out[3] = a + 1 == b;
    out[4] = c == 0;
    out[5] = !a;
}

kernel void absent(global int *maybe, global int *out) { out[0] = maybe[1]; }

//! run k global=1
//! arg a = 4*0
//! arg b = same:a
//! arg c = null
//! arg out = 6*9
//! want out = 4 2 1 0 1 0

//! run k global=1
//! arg a = 4*0
//! arg b = 4*0
//! arg c = 0
//! arg out = 6*9
//! want out = 4 2 0 0 0 0

//! run absent global=1 checks=safe,all
//! arg maybe = null
//! arg out = 9
//! want out = 0
//! finding 14: null-pointer: read through argument "maybe", which is null
