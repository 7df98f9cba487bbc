// The rows of a gang make a record for each of its columns.
kernel void transpose(global const int *src, global int *dst) {
    int x = get_global_id(0), y = get_global_id(1);
    dst[x * 24 + y] = src[y * 64 + x];
}

//! run global=64,24
//! arg src count=1536 = 3 1 4 1 5 9 2
//! arg dst = 1536*0
//! want dst count=1536 = 3 1 4 1 5 9 2 3 1 4 1 5 9 2 3 1 4 1 5 9 2 3 1 4 1 4 1 5 9 2 3 1 4 1 5 9 2 3 1 4 1 5 9 2 3 1 4 1 4 1 5 9 2 3 1 4 1 5 9 2 3 1 4 1 5 9 2 3 1 4 1 5 1 5 9 2 3 1 4 1 5 9 2 3 1 4 1 5 9 2 3 1 4 1 5 9 5 9 2 3 1 4 1 5 9 2 3 1 4 1 5 9 2 3 1 4 1 5 9 2 9 2 3 1 4 1 5 9 2 3 1 4 1 5 9 2 3 1 4 1 5 9 2 3 2 3 1 4 1 5 9 2 3 1 4 1 5 9 2 3 1 4 1 5 9 2 3 1
