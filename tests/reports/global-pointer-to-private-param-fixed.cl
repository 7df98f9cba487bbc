// The kernel of global-pointer-to-private-param.cl, put right.
static uint fold(global const uint *w, int n)
{
    uint h = 5381;
    for (int j = 0; j < n; j++)
        h = h * 33u + w[j];
    return h;
}

kernel void k(global const uint *words, global uint *digest)
{
    size_t i = get_global_id(0);
    digest[i] = fold(words + 4 * i, 4);
}

//! run global=16 local=8
//! arg words = 0..63
//! arg digest = 16*0
//! want digest = 2086474763 2086623003 2086771243 2086919483 2087067723 2087215963 2087364203 2087512443 2087660683
//!   2087808923 2087957163 2088105403 2088253643 2088401883 2088550123 2088698363
