// A finding says where the value came from, through arithmetic, built-ins, components and copies.
typedef struct { int a, b; } Pair;

kernel void variables(global float *out, int n) {
    float4 v;
    v.xyz = 1;
    out[0] = sin(dot(v, v));
    Pair p, q;
    p.a = 1;
    q = p;
    if (q.b > q.a)
        out[1] = 1;
    uchar grey[4];
    grey[0] = 1;
    out[2] = grey[n] * 77 >> 8;
    int divisor;
    out[3] = (float)(n / divisor > n);
}

kernel void buffer(global int *from, global int *to) {
    from[0] = 0;
    to[from[0]] = 1;
    to[from[1] & 1] = 1;
    atomic_inc(&from[2]);
}

kernel void counter(global int *out) {
    local int count;
    atomic_inc(&count);
    barrier(CLK_LOCAL_MEM_FENCE);
    out[get_global_id(0)] = count;
}

//! run variables global=1 checks=all
//! arg out = 4*0
//! arg n = 1
//! finding 7: uninitialized: a value from variable "v", which was never set, is stored in buffer "out"
//! note it is declared at uninitialized/origins.cl:5:12
//! finding 11: uninitialized: a value from variable "p", which was never set, steers a branch
//! finding 15: uninitialized: a value from private array "grey"
//! finding 17: uninitialized: a value from variable "divisor", which was never set, is a divisor
//! finding 17: division-by-zero
//! finding 17: uninitialized

//! run buffer global=1 checks=all
//! arg from unset = 3*0
//! arg to = 0 0
//! finding 23: uninitialized: a value from buffer "from", which was never set, forms an address in buffer "to"
//! finding 24: uninitialized: a value from buffer "from", which was never set, is stored in buffer "from"

//! run counter global=8 local=4 checks=all
//! arg out = 8*0
//! finding 31: uninitialized: a value from local variable "count"
//! note work-item 0 in group 0; 8 times in all
