// The rest of a union and the fourth lane of a copied 3-vector need no value, nor does a word whose bytes are all replaced.
typedef struct { int tag; union { char c; int i; } u; } Tagged;

kernel void tagged(global Tagged *out, int isWhole) {
    Tagged v;
    if (isWhole) v.tag = 1;
    v.u.c = 7;
    *out = v;
}

kernel void copied(global float3 *out, int isWhole) {
    local float3 stage[2];
    stage[get_local_id(0)].xy = 1;
    if (isWhole) stage[get_local_id(0)].z = 2;
    barrier(CLK_LOCAL_MEM_FENCE);
    event_t e = async_work_group_copy(out, stage, 2, 0);
    wait_group_events(1, &e);
}

kernel void inserted(global uint *out, int count) {
    uint word;
    for (int j = 0; j < count; j++) word = (word & ~(0xffu << 8 * j)) + (j << 8 * j);
    *out = word;
}

//! run tagged global=1
//! arg out = 0 0
//! arg isWhole = 1
//! want out = 1 _

//! run tagged global=1 checks=all
//! arg out = 0 0
//! arg isWhole = 0
//! finding 8: uninitialized

//! run copied global=2 local=2
//! arg out = 8*0
//! arg isWhole = 1
//! want out = 1 1 2 _ 1 1 2 _

//! run copied global=2 local=2 checks=all
//! arg out = 8*0
//! arg isWhole = 0
//! finding 16: uninitialized

//! run inserted global=1
//! arg out = 0
//! arg count = 4
//! want out = 0x03020100

//! run inserted global=1 checks=all
//! arg out = 0
//! arg count = 3
//! finding 23: uninitialized
