// Arguments of each kind reach the kernel, and a work-item's changes to a struct stay its own.
typedef struct { int gain; int taps[3]; } Filter;

kernel void k(global float *out, char c, ushort u, half h, short3 v, double2 d, Filter changed, Filter kept) {
    int i = get_global_id(0);
    changed.taps[i] += 100;
    vstore8((float8)(c, u, h, v.x, v.z, d.y, changed.taps[0], kept.taps[i] * kept.gain), i, out);
}

//! run global=2
//! arg out = 16*0
//! arg c = -3
//! arg u = 65535
//! arg h as=ushort = 0x3e00
//! arg v = -1 2 -4 0
//! arg d = 1 0.25
//! arg changed = 1 2 3 4
//! arg kept = 10 5 6 7
//! want out = -3 65535 1.5 -1 -4 0.25 102 50
//!   -3 65535 1.5 -1 -4 0.25 2 60
