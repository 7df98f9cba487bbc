// An overrun of an array inside a private struct lands in the struct's next array.
typedef struct {
    uint block[4];
    uint state[4];
} Hasher;

static void absorb(uint *to, global const uint *from, int n)
{
    for (int j = 0; j < n; j++)
        to[j] = from[j];
}

kernel void k(global const uint *data, global uint *digest, int n)
{
    int id = get_global_id(0);
    Hasher h;
    for (int j = 0; j < 4; j++)
        h.state[j] = 101u * (j + 1);
    absorb(h.block, data + id * 8, n);
    digest[id] = h.block[id & 3] * 7u + h.state[id & 3];
}

//! run global=16 local=8 checks=all
//! arg data = 0..127
//! arg digest = 16*0
//! arg n = 6
//! finding 10: out-of-bounds: write at index 4 is outside "block" (4 elements), in another part of private variable "h"
//! note work-item 0 in group 0; 32 writes in all
//! note the access is carried out, on the neighbouring field or row: keep the index below the size, or make the array larger
