// fmin and fmax keep the order of zeros and pass over NaNs, also where a GPU's own instructions would serve.
#define RESULTS(T) kernel void T##s(global const T *x, global const T *y, global T *out, global int *order) { \
    int i = get_global_id(0); \
    T results[] = {fmin(x[i], y[i]), fmax(x[i], y[i]), fmax(x[i], 0), fmin(x[i], 0), \
                   fmin(x[i], -(T)0), fmin(2, x[i])}; \
    for (int j = 0; j < 6; j++) out[6 * i + j] = 1 / results[j]; \
    order[i] = (fmin(y[i], x[i]) < 1) + 2 * (fmax(y[i], x[i]) >= 0); \
}
RESULTS(float)
RESULTS(double)

// The zeros, a quiet NaN and a signalling one, on each side.
//! run floats global=6
//! arg x as=uint = 0 0x80000000 0x7fc00000 0x3f000000 0x7f800001 0x3f000000
//! arg y as=uint = 0x80000000 0 0x3f000000 0x7fc00000 0x3f000000 0x7f800001
//! arg out = 36*0
//! arg order = 6*0
//! want out = -inf -inf inf inf -inf 5*inf -inf -inf 2 2 inf inf -inf 0.5 2 2 2 inf -inf 2 2 2 inf inf -inf 0.5 2 2 2
//!   inf -inf 2
//! want order = 6*3

//! run doubles global=4
//! arg x as=ulong = 0 0x8000000000000000 0x7ff0000000000001 0x3fe0000000000000
//! arg y as=ulong = 0x8000000000000000 0 0x3fe0000000000000 0x7ff0000000000001
//! arg out = 24*0
//! arg order = 4*0
//! want out = -inf -inf inf inf -inf 5*inf -inf -inf 2 2 inf inf -inf 0.5 2 2 2 inf -inf 2
//! want order = 4*3
