// Pointers are followed through a struct whose array has a variable index, and through a choice of places.
typedef struct { int before, table[4]; global int *out; int after; } Bundle;

const int *lesser(const int *a, const int *b) { return *b < *a ? b : a; }

kernel void k(global int *out) {
    int i = get_global_id(0), limit = 25;
    Bundle first = {100, {10, 20, 30, 40}, out, 1000}, copy = first;
    copy.table[i] += copy.before;
    *(i & 1 ? &copy.before : &copy.after) = i;
    copy.out[i] = copy.table[1] + copy.before + copy.after + *lesser(lesser(&limit, &first.table[i]), &out[i]);
}

//! options -cl-std=CL2.0
//! run global=4
//! arg out = 50 5 50 50
//! want out = 130 1126 147 1048
