// Work-items leave the loops at very different times, and two of them fault, one of those again and again.
kernel void hail(global const uint *start, global uint *steps, global const uint *bonus) {
    uint id = get_global_id(0), total = 0;
    for (uint again = 0; again < 2; again++)
        for (uint x = start[id] + again; x > 1; x = x & 1 ? 3 * x + 1 : x / 2) total += 1 + bonus[id == 77 ? 9 : id / 150];
    steps[id % 151] = total;
}

//! run global=151
//! arg start = 1..151
//! arg steps = 151*0
//! arg bonus = 0
//! want steps = 1 8 9 7 13 24 19 22 25 20 23 18 26 34 21 16 32 40 27 14 22 30 25 33 33 121 129 36 36 124 111 31 39 26
//!   34 42 42 55 42 117 117 37 45 32 32 120 115 35 48 48 35 22 123 224 131 4*51 38 126 214 113 33 54 54 41 28 28 116
//!   124 137 137 36 36 44 57 70 44 31 132 220 119 18 39 60 47 47 47 109 109 34 122 210 117 130 143 4*50 112 99 50 50
//!   112 213 226 226 182 89 32 45 66 53 40 53 66 53 115 115 66 154 216 216 154 53 128 149 4*56 69 56 105 105 56 56 30
//!   118 206 126 139 232 232 139 46 38 30 38
//! finding 5: out-of-bounds: read at index 9
