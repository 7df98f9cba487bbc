// The fields of a record are read, and written, in one access.
typedef struct { int x, y; } point;

kernel void turn(global const point *in, global point *out) {
    int i = get_global_id(0), x = in[i].x, y = in[i].y;
    out[i].x = -y;
    out[i].y = x;
}

//! run global=16
//! arg in = 0..31
//! arg out = 32*0
//! want out = -1 0 -3 2 -5 4 -7 6 -9 8 -11 10 -13 12 -15 14 -17 16 -19 18 -21 20 -23 22 -25 24 -27 26 -29 28 -31 30
