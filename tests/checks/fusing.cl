// A product is fused with a sum in the same expression, and with no other, on every device.
float product(float a, float b) { return a * b; }

kernel void k(global float *out, float a, float c) {
    float p = a * a;
    out[0] = a * a - c;
    out[1] = c - a * a;
    out[2] = p - c;
    out[3] = product(a, a) - c;
}

//! run global=1
//! arg out = 4*9
//! arg a = 4097
//! arg c = 16785408
//! want out = 1 -1 0 0
