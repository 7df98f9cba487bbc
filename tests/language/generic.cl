// A pointer with no address space points to global, local or private memory, and remembers which.
typedef struct { int *to; int row[2]; } link;

int sum(const int values[], int n) { return n == 1 ? values[0] : values[0] + values[1]; }
int kind(const generic void *p) { return !!to_global(p) + 2 * !!to_local(p) + 4 * !!to_private(p); }
__attribute__((overloadable)) int pick(int *p) { return 1; }
__attribute__((overloadable)) int pick(local int *p) { return 2; }

kernel void spaces(global int *data, global int *kinds, global int *sums) {
    local int shared[8];
    const int table[2] = {70, 7};
    int i = get_global_id(0), mine[2] = {i, 100};
    shared[2 * i] = shared[2 * i + 1] = 10 * i;
    const int *p = i == 0 ? (int *)data : i == 1 ? (int *)shared + 2 : i == 2 ? mine : (const int *)table;
    kinds[i] = kind(p) + 10 * get_fence(p) + 100 * kind(NULL);
    sums[i] = sum(p, 2);
}

kernel void stored(global int *data, global int *out) {
    local int cell;
    int own = 3, i = get_global_id(0);
    link links[3] = {{data}, {&cell}, {&own}}, *l = &links[data[1]];
    cell = 2;
    *l->to += 10;
    out[0] = kind(l->to) + 10 * kind(l->row);
    out[1] = *(local int *)l->to + *to_local(l->to);
    out[2] = (l->to == &cell) + 2 * (l->to == data) + 4 * (links[0].to + 1 - data);
    out[3] = pick(data) + 10 * pick(&cell) + 100 * pick(l->to);
}

kernel void library(global float *data) {
    float own[4], *p = data, *q = own;
    int exponent, *e = &exponent;
    vstore4(vload4(0, p) * 2, 0, q);
    p[0] = fract(q[0], q + 1) + q[1];
    p[1] = frexp(q[2], e);
    p[2] = exponent;
    vstore_half(1.5f, 0, (half *)q);
    p[3] = vload_half(0, (half *)q);
}

void clear(int *p, int i) { p[i] = 0; }
kernel void faults(global int *data) {
    int own[2] = {1, 2};
    clear(data[0] ? own : (int *)data, 2);
    data[1] = *to_local(data);
}

//! options -cl-std=CL2.0
//! run spaces global=4 local=4
//! arg data = 5 6
//! arg kinds = 4*0
//! arg sums = 4*0
//! want kinds = 21 12 4 4
//! want sums = 11 20 102 77
//! run stored global=1
//! arg data = 1 1
//! arg out = 4*0
//! want out = 42 24 5 121
//! run library global=1
//! arg data = 1.25 0 3 0
//! want data = 2.5 0.75 3 1.5
//! run faults global=1
//! arg data = 1 1 1
//! want data = 1 0 1
//! finding 42: out-of-bounds: write at index 2
//! finding 46: null-pointer
