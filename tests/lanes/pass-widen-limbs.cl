// Long multiplication whose limbs and carries go round a loop, in lanes that leave it at different times.
kernel void limbs(global uint *data) {
    int id = get_global_id(0);
    uint a = data[id] * 0x9e3779b9, low = ~a, high = 7;
    for (int i = 0; i < id % 5 + 30; i++) {
        ulong wide = (ulong)a * (a ^ high) + low + high;
        wide = (ulong)(uint)wide * 0xd87cfd47 + (wide >> 32);
        low = wide;
        high = wide >> 32;
    }
    data[id] = low ^ high;
}

//! run global=19
//! arg data = 1..19
//! want data = 1181629498 3466239092 563665823 3273979131 4137117090 3474680208 3776830999 3024555851 175813939
//!   3350241601 1087689698 3495308782 1985391296 1229712039 499292024 3447751477 53239321 1587353939 3197539601
