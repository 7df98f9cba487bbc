// A NaN is followed through structs, atomics, the group's functions and into an image, but only one that was made.
typedef struct { float x[40]; int n; } Row;

kernel void copied(global Row *out, float x) {
    Row row = {{0}};
    row.x[get_global_id(0) + 7] = sqrt(x);
    *out = row;
}

kernel void summed(global float *out, global const float *x) {
    local atomic_float total;
    float root = sqrt(x[get_local_id(0)]);
    float all = work_group_reduce_add(root);
    float some = sub_group_reduce_add(log(x[get_local_id(0)]));
    if (get_local_id(0) == 0) atomic_init(&total, 0);
    barrier(CLK_LOCAL_MEM_FENCE);
    atomic_fetch_add(&total, acosh(x[get_local_id(0)]));
    barrier(CLK_LOCAL_MEM_FENCE);
    if (get_local_id(0) == 0) {
        out[0] = all;
        out[1] = some;
        out[2] = atomic_load(&total);
    }
}

kernel void drawn(write_only image2d_t picture, float x) { write_imagef(picture, (int2)0, (float4)(1, sqrt(x), 1, 1)); }

//! options -cl-std=CL2.0

//! run copied global=1 checks=all strict
//! arg out = 41*0
//! arg x = -1
//! finding 6: nan: sqrt

//! run summed global=4 local=4 checks=all strict
//! arg out = 3*0
//! arg x = 1 2 -3 4
//! finding 12: nan: sqrt
//! finding 14: nan: log
//! finding 17: nan: acosh

//! run summed global=4 local=4 checks=all strict
//! arg out = 3*0
//! arg x = 1 2 nan 4
//! want out = 3*nan

//! run drawn global=1 checks=all strict
//! arg picture image=RGBA,FLOAT,1x1 = 0
//! arg x = -1
//! finding 26: nan: sqrt is given numbers for which it has no value, and the NaN reaches image "picture"
