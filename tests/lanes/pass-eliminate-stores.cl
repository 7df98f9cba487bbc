// Fields are stored again under conditions. Between the two stores to z, it is read by an index that comes from data.
typedef struct { int x, y, z, bounces; } Ball;
kernel void bounce(global Ball *balls, global const int *fields) {
    global Ball *b = balls + get_global_id(0);
    b->x -= 4;
    b->y -= 6;
    b->z = b->x * b->y;
    if (b->x < 0) b->bounces++;
    if (b->y < 0) b->y = -b->y; else b->x += 100;
    int seen = ((global int *)b)[fields[get_global_id(0)] & 3];
    if (seen > 3) b->z = seen + 1;
}

//! run global=11
//! arg balls count=44 = 1..9
//! arg fields count=11 = 2 2 1
//! want balls = -3 4 13 5 101 0 0 8 5 5 6 3 0 1 0 7 104 3 13 2 -1 2 2 7 103 2 7 1 -2 3 7 6 102 1 2 9 -3 4 13 5 101 0 0
//!   8
