// There is no atomic addition of floats.
kernel void k(global float *sum) {
    atomic_add(sum, 1.0f);
}

//! error 3: no form of atomic_add takes (global float *, float)
