// The kernel of overrun-into-next-field.cl, put right.
typedef struct {
    uint block[8];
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

//! run global=16 local=8
//! arg data = 0..127
//! arg digest = 16*0
//! arg n = 6
//! want digest = 101 265 429 593 325 489 653 817 549 713 877 1041 773 937 1101 1265
