// A GPU's first run goes on from a fault with a wrong value, which must not steer any store.
kernel void steered(global const int *place, global const int *key, global int *out) {
    int i = get_global_id(0);
    out[place[key[i]]] = i + 1;
}

//! run steered global=2
//! arg place = 1 2 3
//! arg key = 0 7
//! arg out = 4*-1
//! want out = 2 1 -1 -1
//! finding 4: out-of-bounds: read at index 7

// Nor may it reach the rest of the group.
kernel void shared(global const int *place, global const int *key, global int *out) {
    local int places[2];
    int i = get_local_id(0);
    places[i] = place[key[i]];
    barrier(CLK_LOCAL_MEM_FENCE);
    out[places[1 - i]] = i + 1;
}

//! run shared global=2 local=2
//! arg place = 1 2 3
//! arg key = 0 7
//! arg out = 4*-1
//! want out = 1 2 -1 -1
//! finding 18: out-of-bounds: read at index 7

// The wrong value leads round for ever, where zero ends the loop.
kernel void chain(global const int *next, global int *steps) {
    int count = 0;
    for (int at = 1; at != 0; at = next[at]) count++;
    *steps = count;
}

//! run chain global=1
//! arg next = 0 9 2
//! arg steps = 0
//! want steps = 2
//! finding 33: out-of-bounds: read at index 9

// Offsets that are inside only when cut to 32 bits.
kernel void wrapped(global const int *in, global const long *far, global int *out) {
    int i = get_global_id(0);
    out[i] = in[far[i] + i];
}

//! run wrapped global=2
//! arg in = 5 6
//! arg far = 0 0x100000000
//! arg out = 2*-1
//! want out = 5 0
//! finding 46: out-of-bounds: read at index 4294967297

// A wrong value that does reach the group is stored only where the right one will be.
kernel void passed(global const int *table, global const int *key, global int *out) {
    local int values[2];
    int i = get_local_id(0);
    values[i] = table[key[i]] + table[key[i] + 1];
    barrier(CLK_LOCAL_MEM_FENCE);
    out[i] = values[1 - i];
}

//! run passed global=2 local=2
//! arg table = 1 2 30
//! arg key = 0 2
//! arg out = 2*-1
//! want out = 30 3
//! finding 60: out-of-bounds: read at index 3
