// Functions that may become subroutines, and calls of them that must be inlined all the same.
constant uint odd[4] = {1, 3, 5, 7}, even[4] = {2, 4, 6, 8};

typedef struct { uint words[4]; uchar last; float scale; } state;

uint lookup(constant uint *table, uint i) { return table[i & 3]; }

void rotate_words(uint *to, const uint *from) {
    for (int i = 0; i < 3; i++) to[i] = from[i + 1] + i;
}

void absorb(state *s, uint x) {
    uint turned[3];
    rotate_words(turned, s->words);
    if (x & 1) s->words[0] = turned[0] + lookup(odd, x);
    else s->words[1] = turned[2] * lookup(even + 0, x >> 1);
    s->last += x * 100;
    s->scale *= 2.0f;
}

ulong widen(uint x, ulong by) { return x * by + (by >> 1); }

void peek(const uint *words) { uint unused = words[4]; }
void peek_again(const uint *words) { peek(words); }

// The calls have all lanes, some, and values that are the same in all.
kernel void lanes(global uint *out, uint shared) {
    uint i = get_global_id(0);
    state s = {{i, 2, 3, i * i}, 0, 1.0f};
    absorb(&s, i);
    if (i % 3 == 0) absorb(&s, shared);
    for (uint k = 0; k < i % 4; k++) absorb(&s, k);
    out[i] = s.words[0] + s.words[1] + s.last + (uint)s.scale + (widen(i, 1UL << 33) >> 32) + widen(shared, 3);
}

kernel void overlapping(global uint *out) {
    uint words[5] = {out[0], 20, 30, 40, 50};
    rotate_words(words + 2, words);
    for (int i = 0; i < 5; i++) out[i] = words[i];
}

kernel void outside(global uint *out) {
    uint words[4] = {out[0], 20, 30, 40}, few[2];
    rotate_words(few, words);
    peek_again(words);
    out[0] = few[0] + few[1];
}

//! run lanes global=21
//! arg out = 21*0
//! arg shared = 5
//! want out = 276 134 100 200 283 334 376 588 207 334 532 916 1964 414 1068 1696 647 806 1472 2404 2699

//! run overlapping global=1
//! arg out = 5*10
//! want out = 10 20 20 21 23

//! run outside global=1
//! arg out = 10
//! want out = 51
//! finding 9: out-of-bounds: write at index 2
//! finding 23: out-of-bounds: read at index 4
