// A private array is read four bytes at a time, at offsets that come from the id and are not aligned.
kernel void k(global uchar *out) {
    uchar bytes[24];
    int i = get_global_id(0);
    for (int j = 0; j < 24; j++) bytes[j] = j + 1;
    vstore4(vload4(0, bytes + i), i, out);
}

//! run global=4
//! arg out = 16*0
//! want out = 1 2 3 4 2 3 4 5 3 4 5 6 4 5 6 7
