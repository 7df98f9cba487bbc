// Records at even distances too long for windows, and at any distances, in 32 and 64 bits.
kernel void records(global const int *ints, global const long *longs, global int *copies, global int *sums) {
    int i = get_global_id(0);
    int4 apart = vload4(0, ints + 37 * i);
    int3 anywhere = vload3(0, ints + i * i);
    long2 wide = vload2(0, longs + 21 * i);
    vstore4(apart, 0, copies + 35 * i);
    sums[i] = apart.x + 10 * apart.w + 100 * anywhere.y + 1000 * anywhere.z + 10000 * wide.x + 100000 * wide.y;
}

//! run global=16
//! arg ints count=600 = 3 1 4 1 5 9 2
//! arg longs count=340 = 3 1 4 1 5 9 2
//! arg copies = 560*0
//! arg sums = 16*0
//! want sums = 134113 131494 132935 135142 135151 132921 131419 134113 131494 132935 135142 135151 132921 131419 134113 131494
//! want copies count=560 = 3 1 4 1 31*0 4 1 5 9 31*0 5 9 2 3 31*0 2 3 1 4 31*0 1 4 1 5 31*0 1 5 9 2 31*0 9 2 3 1 31*0
