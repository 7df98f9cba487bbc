// An access that is partly outside is dropped whole. An unsigned index that wrapped is explained.
kernel void k(global int *a) {
    vstore4((int4)(7), 0, a + 2);
    uint i = get_global_id(0);
    atomic_inc(&a[i - 1]);
}

//! run global=1 checks=safe,all
//! arg a = 5*0
//! want a = 5*0
//! finding 3: out-of-bounds: write at indices 2 to 5 is outside buffer "a" (5 elements)
//! finding 5: out-of-bounds: write at index 4294967295
//! note the index is -1 taken as unsigned
