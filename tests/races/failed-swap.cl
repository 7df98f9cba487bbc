// A compare-and-swap that fails only reads. It races with a plain write, and not with a plain read.
kernel void reads(global int *a, global int *out, int expected) {
    atomic_cmpxchg(a, expected, 7);
    out[get_global_id(0)] = *a;
}

kernel void writes(global int *a) {
    if (get_global_id(0) == 0)
        atomic_cmpxchg(a, 5, 7);
    else
        *a = 1;
}

//! run reads global=32 local=16
//! arg a = 1
//! arg out = 32*0
//! arg expected = 2
//! want out = 32*1

//! run reads global=16 local=16 checks=all
//! arg a = 1
//! arg out = 16*0
//! arg expected = 1
//! finding 3: data-race: atomic update at index 0 of buffer "a" races with a read

//! run writes global=2 local=1 checks=all
//! arg a = 0
//! finding 11: data-race: write at index 0 of buffer "a" races with an atomic update in another group
