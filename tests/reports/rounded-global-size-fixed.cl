// The kernel of rounded-global-size.cl, put right.
kernel void k(global const float *m, global float *y, int rows)
{
    int r = get_global_id(0);
    float total = 0.0f;
    if (r < rows)
        for (int c = 0; c < 4; c++)
            total += m[r * 4 + c] * (c + 1);
    if (r < rows)
        y[r] = total;
}

//! run global=128 local=32
//! arg m count=400 = 0..6
//! arg y = 100*0
//! arg rows = 100
//! want y = 20 32 30 21 40 17 50 20 32 30 21 40 17 50 20 32 30 21 40 17 50 20 32 30 21 40 17 50 20 32 30 21 40 17 50 20
//!   32 30 21 40 17 50 20 32 30 21 40 17 50 20 32 30 21 40 17 50 20 32 30 21 40 17 50 20 32 30 21 40 17 50 20 32 30 21
//!   40 17 50 20 32 30 21 40 17 50 20 32 30 21 40 17 50 20 32 30 21 40 17 50 20 32
