// Each work-item counts into a private array. One count falls outside it, which is both a read and a write.
kernel void tally(global const uchar *text, global int *digest) {
    int id = get_global_id(0), counts[20] = {0}, sum = 0;
    for (int i = 0; i < 100; i++) counts[text[(id + i * i) % 10] + (id == 5 && i == 7) * 20] += i;
    for (int i = 0; i < 20; i++) sum = sum * 3 + counts[i];
    digest[id] = sum;
}

//! run global=11
//! arg text = 3 19 0 3 7 7 12 1 19 4
//! arg digest = 11*0
//! want digest = 159542582 -171654866 -432396742 -909603274 -450794562 -2013380801 -171764166 -345053506 1242732726
//!   -1141667862 159542582
//! finding 4: out-of-bounds: read at index 27 is outside private array "counts" (20 elements)
//! note work-item 5 in group 0; 2 accesses in all
//! note keep the index below the size, or declare private array "counts" larger
