// Only some fields of each struct are written, so the others must keep their values. The last struct is cut short.
typedef struct { float x, y, z, vx, vy, vz; } Particle;
typedef struct { long key, count, weight; } Entry;
kernel void move(global Particle *p, global Entry *e) {
    int id = get_global_id(0);
    p[id].x += p[id].vx;
    p[id].y += p[id].vy;
    p[id].z += p[id].vz;
    if (id != 11) e[id].count = e[id].key << 33;
}

//! run global=17
//! arg p as=float count=101 = 1 2 3 4 5 6 7
//! arg e as=long count=51 = 1 2 3 4
//! want p as=float = 5 7 9 4 5 6 10 5 7 3 4 5 8 10 5 2 3 4 6 8 10 1 2 3 11 6 8 7 1 2 9 11 6 6 7 1 7 9 11 5 6 7 5 7 9 4
//!   5 6 10 5 7 3 4 5 8 10 5 2 3 4 6 8 10 1 2 3 11 6 8 7 1 2 9 11 6 6 7 1 7 9 11 5 6 7 5 7 9 4 5 6 10 5 7 3 4 5 8 10 1
//!   2 3
//! want e as=long = 1 8589934592 3 4 34359738368 2 3 25769803776 1 2 17179869184 4 1 8589934592 3 4 34359738368 2 3
//!   25769803776 1 2 17179869184 4 1 8589934592 3 4 34359738368 2 3 25769803776 1..4 1 8589934592 3 4 34359738368 2 3
//!   25769803776 1 2 17179869184 4 1 8589934592 3
//! finding 8: out-of-bounds
