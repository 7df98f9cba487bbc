// Looks 64-bit keys up in a hash table with linear probing, whose size is known only at run time.
ulong mixed(ulong key) {
    key = (key ^ key >> 33) * 0xff51afd7ed558ccdUL;
    key = (key ^ key >> 33) * 0xc4ceb9fe1a85ec53UL;
    return key ^ key >> 33;
}
kernel void probe(global const uchar *tags, global const uint *values, global const ulong *keys, global uint *found,
                  ulong slots) {
    size_t id = get_global_id(0);
    ulong hash = mixed(keys[id]), slot = hash % slots;
    uchar tag = 1 + (hash >> 60) % 11;
    uint result = 0;
    while (tags[slot] != 0) {
        if (tags[slot] == tag) { result = values[slot]; break; }
        if (++slot == slots) slot = 0;
    }
    found[id] = result;
}
