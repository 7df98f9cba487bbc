// Each iteration reads 16 KiB further on in a large buffer, a stride that processors do not follow.
kernel void columns(global const int *src, global int *sums) {
    int x = get_global_id(0), sum = 0;
    for (int row = 0; row < 80; row++)
        sum += src[row * 4096 + x];
    sums[x] = sum;
}

//! run global=64
//! arg src count=327680 = 1 2
//! arg sums = 64*0
//! want sums count=64 = 80 160
