// Sums and exclusive ors whose first operand is ready last, and whose partial results have other uses.
#define ROUND(a, b, c) { uint t = rotate(a, 5u) + b; a = t + c + 0x5a827999 + key; b = (a ^ b ^ key ^ c) + t; }
kernel void rounds(global uint *data, uint key) {
    uint a = data[get_global_id(0)], b = 1, c = 2;
    ROUND(a, b, c) ROUND(b, c, a) ROUND(c, a, b) ROUND(a, b, c) ROUND(b, c, a)
    data[get_global_id(0)] = a ^ b ^ c;
}

//! run global=9
//! arg data = 0..8
//! arg key = 77
//! want data = 2522030203 2965745659 3100380283 2966872315 3100251259 3099974651 3100907643 2956153083 3099821179
