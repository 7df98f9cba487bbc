// The edit distance between a pattern of 64 letters and each piece of a text, by Myers's bit vectors.
kernel void edits(global const ulong *equal, global const uchar *text, global const int *start, global int *best) {
    int id = get_global_id(0), score = 64, least = 64;
    ulong plus = ~0UL, minus = 0;
    for (int i = start[id]; i < start[id + 1]; i++) {
        ulong eq = equal[text[i]], down = eq | minus, across = (((eq & plus) + plus) ^ plus) | eq;
        ulong up = minus | ~(across | plus), less = plus & across;
        score += (int)(up >> 63) - (int)(less >> 63);
        plus = less << 1 | ~(down | up << 1);
        minus = up << 1 & down;
        least = min(least, score);
    }
    best[id] = least;
}
