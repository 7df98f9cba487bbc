// A read is checked even if nothing uses it, and a constant index does not excuse one.
kernel void k(global int *a) {
    int unused = a[4];
    int few[2] = {1, a[1]};
    a[0] = few[2];
}

//! run global=1 checks=safe,all
//! arg a = 4*9
//! want a = 0 9 9 9
//! finding 3: out-of-bounds: read at index 4 is outside buffer "a" (4 elements)
//! finding 5: out-of-bounds: read at index 2 is outside private array "few" (2 elements)
