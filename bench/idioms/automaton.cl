// A finite automaton run over chunks of text.
kernel void automaton(global const uchar *text, global const ushort *next, global int *hits, int chunk) {
    int id = get_global_id(0), state = 0, count = 0;
    for (int i = id * chunk; i < (id + 1) * chunk; i++) {
        state = next[state * 256 + text[i]];
        if (state >= 190) count++;
    }
    hits[id] = count;
}
