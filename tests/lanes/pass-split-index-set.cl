// Long rows, with a guard, clamps and the end of a buffer at places that are no multiple of a gang.
kernel void slopes(global const int *level, global int *step, int last, int n) {
    int i = get_global_id(0);
    if (i > 0 && i < n)
        step[i] = level[min(i + 1, last)] - level[max(i - 70, 0)];
}

// What all iterations read in one place is written on the way. Every work-item writes the same.
kernel void late(global int *shared, global int *sums, int n) {
    int sum = 0;
    for (int k = 0; k < n; k++) {
        if (k + get_global_id(0) < 250) shared[k] = k;
        sum += shared[150] * (k * k > 150 * 150);
    }
    sums[get_global_id(0)] = sum;
}

//! run slopes global=1000
//! arg level = 0..999
//! arg step = 1000*-1
//! arg last = 900
//! arg n = 910
//! want step = -1 2..70 830*71 70 69 68 67 66 65 64 63 62 61 90*-1

//! run slopes global=1000
//! arg level = 0..499
//! arg step = 1000*-1
//! arg last = 900
//! arg n = 500
//! want step = -1 2..70 429*71 -429 500*-1
//! finding 5: out-of-bounds: read at index 500 is outside buffer "level" (500 elements)

//! run late global=64 checks=safe,off
//! arg shared = 200*0
//! arg sums = 64*0
//! arg n = 200
//! want sums = 64*7350
