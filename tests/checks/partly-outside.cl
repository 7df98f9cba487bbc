// Of an access that is partly outside, only the components or fields outside read as zero or are dropped.
kernel void vectors(global int *a) {
    vstore4((int4)(7), 0, a + 2);
    vstore2(vload3(0, a - 1).yz + (int2)(10), 0, a);
    uint i = get_global_id(0);
    atomic_inc(&a[i - 1]);
}

// The same work for each component leaves them in the order of memory.
kernel void pointers(global const float4 *in, global float4 *out) {
    out[get_global_id(0)] = in[get_global_id(0)] + 1;
}

constant ushort halves[] = {0x3c00, 0x4000, 0x4200};

kernel void halfs(global float4 *out, global half *packed, int at) {
    *out = vload_half4(0, (constant half *)halves + at);
    vstore_half4((float4)(1, 2, 3, 4), 0, packed - at);
}

typedef struct { short id; char tag[2]; int2 pairs[2]; } Record;
typedef union { long whole; char part[8]; } Either;

kernel void structs(global Record *from, global Record *to, global Either *left, global Either *right) {
    Record r = *from;
    r.pairs[1] += 1;
    *to = r;
    *right = *left;
}

kernel void copies(global const int4 *in, global int4 *out) {
    local int4 tile[2];
    event_t e = async_work_group_strided_copy(tile, in, 2, 2, 0);
    wait_group_events(1, &e);
    e = async_work_group_copy(out, tile, 2, 0);
    wait_group_events(1, &e);
}

//! run vectors global=1 checks=safe,all
//! arg a = 1..5
//! want a = 11 12 7 7 7
//! finding 3: out-of-bounds: write at indices 2 to 5 is outside buffer "a" (5 elements)
//! finding 4: out-of-bounds: read at indices -1 to 1
//! finding 6: out-of-bounds: write at index 4294967295
//! note the index is -1 taken as unsigned

//! run pointers global=32 checks=safe,all
//! arg in = 1..122
//! arg out = 127*0
//! want out = 2..123 5*1
//! finding 11: out-of-bounds: read at index 30
//! note work-item 30 in group 0; 2 reads in all
//! finding 11: out-of-bounds: write at index 31

//! run halfs global=1 checks=safe,all
//! arg out = 4*9
//! arg packed as=ushort = 4*0
//! arg at = 1
//! want out = 2 3 0 0
//! want packed as=ushort = 0x4000 0x4200 0x4400 0
//! finding 17: out-of-bounds: read
//! finding 18: out-of-bounds: write

//! run structs global=1 checks=safe,all
//! arg from = 1 0 2 3 4
//! arg to = 6*0
//! arg left as=char = 1..5
//! arg right as=char = 7*9
//! want to = 1 0 2 3 5 1
//! want right as=char = 1..5 0 0
//! finding 25: out-of-bounds: read
//! finding 28: out-of-bounds: read
//! finding 28: out-of-bounds: write

//! run copies global=2 local=2 checks=safe,all
//! arg in = 1..10
//! arg out = 7*9
//! want out = 1..4 9 10 0
//! finding 33: out-of-bounds: read
//! finding 35: out-of-bounds: write
