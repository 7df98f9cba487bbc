// Rows of wide elements are reflected at their ends, so only some gangs find them adjacent. The last row is too long.
kernel void mirror(global const float2 *in, global float2 *out, int width) {
    int x = get_global_id(0) - 2, y = get_global_id(1), to = x + 2;
    while (x < 0 || x >= width) x = x < 0 ? -x : 2 * width - 2 - x;
    if (to > 30) to = 70 - to;
    if (to != 3) out[y * 40 + to] = in[y * width + x];
}

//! run global=40,2
//! arg in = 0..141
//! arg out = 160*0
//! arg width = 36
//! want out = 4 5 2 3 0 1 0 0 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22 23 24 25 26 27 28 29 30 31 32 33 34 35
//!   36 37 38 39 40 41 42 43 44 45 46 47 48 49 50 51 52 53 54 55 56 57 66 67 68 69 70 71 68 69 66 67 64 65 62 63 60 61
//!   58 59 76 77 74 75 72 73 0 0 76 77 78 79 80 81 82 83 84 85 86 87 88 89 90 91 92 93 94 95 96 97 98 99 100 101 102
//!   103 104 105 106 107 108 109 110 111 112 113 114 115 116 117 118 119 120 121 122 123 124 125 126 127 128 129 138
//!   139 140 141 0 0 140 141 138 139 136 137 134 135 132 133 130 131
//! finding 6: out-of-bounds: read at index 71
