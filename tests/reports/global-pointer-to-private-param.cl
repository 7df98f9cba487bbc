// A global pointer is passed to a helper that takes a private pointer.
static uint fold(private const uint *w, int n)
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

//! error 13: argument 1 of fold points to global memory, but a pointer to private memory is needed; declare that pointer "const global uint *", or copy the data
