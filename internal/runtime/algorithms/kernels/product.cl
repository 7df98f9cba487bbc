// Matrix products: c is m by n, a is m by k and b is k by n. c lies by rows, and so do a and b unless TRANSPOSED_A or
// TRANSPOSED_B is 1. U is the type of c.

#include "common.cl"

#if T_FLOAT
#define multiply_add fma
#else
#define multiply_add(a, b, c) ((a) * (b) + (c))
#endif
