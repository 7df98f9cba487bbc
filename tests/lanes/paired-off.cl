// 2t - t%n is bounded more tightly than its two terms are, but the last partner here is still one too far.
kernel void pairs(global int *a) {
    uint t = get_global_id(0), at = 2 * t - (t & 3);
    a[at + 4] = a[at] + 1;
}

//! run global=8
//! arg a = 15*0
//! want a = 0 0 0 0 1 1 1 1 0 0 0 0 1 1 1
//! finding 4: out-of-bounds: write at index 15 is outside buffer "a" (15 elements)
