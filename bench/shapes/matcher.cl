// Runs a finite automaton over a piece of text for each work-item, and keeps a checksum of what it accepts.
kernel void matcher(global const uchar *text, global const ushort *next, global uint *matches, uint piece) {
    size_t start = get_global_id(0) * piece;
    uint state = 0, sum = 0;
    for (size_t i = start; i < start + piece; i++) {
        state = next[state * 64 + (text[i] & 63)];
        if (state < 8) sum = sum * 31 + (uint)(i - start);
    }
    matches[get_global_id(0)] = sum;
}
