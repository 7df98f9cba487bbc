// The global size is rounded up to 128 for 100 rows and the spare work-items store past the output.
kernel void k(global const float *m, global float *y, int rows)
{
    int r = get_global_id(0);
    float total = 0.0f;
    if (r < rows)
        for (int c = 0; c < 4; c++)
            total += m[r * 4 + c] * (c + 1);
    y[r] = total;
}

//! run global=128 local=32 checks=safe
//! arg m count=400 = 0..6
//! arg y = 100*0
//! arg rows = 100
//! finding 9: out-of-bounds: write at index 100 is outside buffer "y" (100 elements)
//! note work-item 100 in group 3; 28 writes in all
//! note global ids run to 127, past the end of the buffer: test the id against the number of elements, or pass a larger buffer
