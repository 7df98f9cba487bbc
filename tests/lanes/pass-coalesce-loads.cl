// Fields at indices that come from data, of which some are outside in whole or in part.
typedef struct { float weight; int left, unused, right; } Node;

kernel void fields(global const int *words, global const char *rgb, global const int *picks, global int *out) {
    global const Node *nodes = (global const Node *)words;
    int i = get_global_id(0), k = picks[i];
    int right = nodes[k].right;
    int left = nodes[k].left;
    int sum = nodes[k].weight + left + right;
    sum += 100 * rgb[3 * k - 1];
    sum += 1000 * rgb[3 * k];
    out[i] = sum + 10000 * rgb[3 * k + 1];
}

//! run global=5
//! arg words = 0x3f800000 2 0 3  0x40000000 10 0 20  0x40400000 30 0 40  0x40800000 5
//! arg rgb = 1 2 -3 4 5 6 7 8 9 1
//! arg picks = 1 2 0 3 1
//! arg out = 5*0
//! want out = 53732 87673 21006 1909 53732
//! finding 10: out-of-bounds: read at index -1 is outside buffer "rgb" (10 elements)
//! finding 7: out-of-bounds: read at index 15 is outside buffer "words" (14 elements)
//! finding 12: out-of-bounds: read at index 10 is outside buffer "rgb" (10 elements)
