// Small private arrays of three sizes of element, at indices that vary, of which one is out of bounds.
kernel void tally(global const int *data, global int *out) {
    int id = get_global_id(0), counts[3] = {0, 0, 0};
    char signs[4] = {1, -2, 3, -4};
    float2 pairs[2] = {(float2)(1, 2), (float2)(3, 4)};
    for (int i = 0; i < id; i++) {
        counts[data[i] % 3] += signs[data[i] & 3];
        signs[id & 3] -= 50;
        pairs[data[i] & 1] += pairs[id & 1].yx;
    }
    out[id] = counts[id == 7 ? 3 : id % 3] + signs[3 - id % 4] + pairs[id & 1].x;
}

//! run global=18
//! arg data = 5..22
//! arg out = 18*0
//! want out = -3 10 -1 18 -2 30 -39 57 121 173 49 179 -4 561 248 910 336 1704
//! finding 11: out-of-bounds: read at index 3
