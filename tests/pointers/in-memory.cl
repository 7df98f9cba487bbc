// Pointers keep their object when they are stored or turned into integers.
typedef struct { global int *data; int step; } View;
typedef struct { View *view; } Holder;
constant int small[] = {1, 2}, large[] = {10, 20, 30};
constant int *constant tables[] = {small, large + 1};

kernel void nested(global int *out) {
    View view = {out, 2};
    Holder holder = {&view};
    holder.view->data[get_global_id(0) * holder.view->step] = 7;
}

kernel void table(global int *a, global int *b) {
    global int *rows[2] = {a, b};
    int i = get_global_id(0);
    rows[i & 1][i / 2] = tables[i & 1][i / 2];
}

kernel void integer(global int *a, global int *other, long bytes) {
    *(global int *)((uintptr_t)a + bytes) = 5;
}

//! run nested global=2
//! arg out = 4*0
//! want out = 7 0 7 0

//! run table global=4
//! arg a = 0 0
//! arg b = 0 0
//! want a = 1 2
//! want b = 20 30

//! run table global=6 checks=safe,all
//! arg a = 3*9
//! arg b = 3*9
//! want b = 20 30 0
//! finding 16: out-of-bounds: read at index 2 is outside array "small" (2 elements)

//! run integer global=1
//! arg a = 0 0
//! arg other = 0
//! arg bytes = 4
//! want a = 0 5

//! run integer global=1
//! arg a = 0 0
//! arg other = 0
//! arg bytes = -4
//! finding 20: out-of-bounds: write at index -1 is outside buffer "a"

// This lands on the number of an object whose address was never taken.
//! run integer global=1
//! arg a = 0 0
//! arg other = 0
//! arg bytes = 0x1000000000000
//! want other = 0
//! finding 20: out-of-bounds: write through a pointer that points into no buffer or variable
