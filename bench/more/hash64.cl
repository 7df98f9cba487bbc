// Stretches 64-bit keys by rounds of multiplying, shifting and rotating.
ulong mix64(ulong x) {
    x = (x ^ (x >> 30)) * 0xbf58476d1ce4e5b9UL;
    x = (x ^ (x >> 27)) * 0x94d049bb133111ebUL;
    return x ^ (x >> 31);
}

kernel void hash64(global const ulong *keys, global ulong *hashes, int rounds) {
    size_t i = get_global_id(0);
    ulong key = keys[i], hash = i;
    for (int r = 0; r < rounds; r++)
        hash = mix64(rotate(hash, 23UL) + key);
    hashes[i] = hash;
}
