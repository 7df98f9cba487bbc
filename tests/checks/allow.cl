// A comment silences the kinds that it names, on one line.
kernel void k(global int *a, int zero) {
    a[0] += 1; // kiln:allow data-race
    // kiln:allow misaligned, division-by-zero
    a[1] = 1 / zero;
    a[2] = 1 % zero; // kiln:allow data-race
}

//! run global=4 checks=all
//! arg a = 3*0
//! arg zero = 0
//! finding 6: division-by-zero
