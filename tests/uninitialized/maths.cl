// A maths function of an uninitialised value is no fault, but a branch on its result is.
kernel void grow(global float *out) {
    float base;
    if (get_global_id(0) > 0) base = 2.0f;
    if (pow(base, out[0]) > 3.0f && get_global_id(0) == 1) out[1] = 1;
}

//! run global=2 checks=all
//! arg out = 2 0
//! want out = 2 1
//! finding 5: uninitialized: a value from variable "base", which was never set, steers a branch
