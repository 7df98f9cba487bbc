// Insertion into a hash table, by linear probing.
kernel void insert(global const uint *keys, volatile global uint *table, global int *placed) {
    uint key = keys[get_global_id(0)] | 1, slot = key * 2654435761u >> 13;
    for (;; slot = (slot + 1) & 0x7ffff) {
        uint old = atomic_cmpxchg(&table[slot], 0, key);
        if (old == 0 || old == key) break;
    }
    atomic_inc(placed);
}
