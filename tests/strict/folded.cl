// Overflow is found among constants and in vectors.
#define SIDE 2048
kernel void k(global int *out, global int2 *pair, global char2 *bytes) {
    out[0] = SIDE * SIDE * SIDE;
    const int best = INFINITY;
    out[1] = best;
    *pair += 1;
    *bytes += (char)1;
    out[2] = INT_MIN + (int)-2147483648.0f / 2 * 0 + (LONG_MIN < 0);
}

//! run global=1 checks=all strict
//! arg out = 3*0
//! arg pair = 0 2147483647
//! arg bytes = 127 0
//! want bytes = -128 1
//! finding 4: overflow: 4194304 * 2048
//! finding 5: overflow: infinity is converted to int, which cannot hold it
//! finding 7: overflow: 2147483647 + 1
//! finding 8: overflow: 127 + 1 is 128, which does not fit in char
