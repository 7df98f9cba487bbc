// The kernel of private-array-overrun.cl, put right.
kernel void k(global const uint *words, global const int *lengths, global uint *digest, int extra)
{
    int id = get_global_id(0);
    uint text[12];
    int n = 0;
    for (int j = 0; j < lengths[id]; j++)
        text[n++] = words[id * 8 + j];
    for (int j = 0; j < extra; j++)
        text[n++] = 0x5cu + j;
    uint h = 17;
    while (n > 0)
        h = h * 31u + text[--n];
    digest[id] = h;
}

//! run global=16 local=8
//! arg words = 0..127
//! arg lengths count=16 = 0..6
//! arg digest = 16*0
//! arg extra = 4
//! want digest = 18623311 577322649 717133230 756302602 1970821261 974505723 411157484 18623311 577322705 717135022
//!   756358210 1972545165 1027946803 2067831020 18623311 577322761
