// The kernel of divide-by-zero-element.cl, put right.
kernel void k(global const int *total, global const int *members, global int *share)
{
    size_t i = get_global_id(0);
    int d = members[i];
    share[i] = d ? (total[i] + 100) / d : 0;
}

//! run global=32 local=8
//! arg total = 0..31
//! arg members count=32 = 0..6
//! arg share = 32*0
//! want share = 0 101 51 34 26 21 17 0 108 54 36 27 22 18 0 115 58 39 29 23 20 0 122 61 41 31 25 21 0 129 65 43
