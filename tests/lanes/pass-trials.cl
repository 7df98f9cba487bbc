// A kernel with an uneven loop, a gather and a sum, so that it has every kind of alternative.
kernel void hail(global const uint *start, global uint *totals) {
    uint x = start[get_global_id(0) * 7 % 64] + get_global_id(0) + get_global_id(1), steps = 0;
    for (; x > 1; x = x & 1 ? 3 * x + 1 : x / 2) steps++;
    atomic_add(&totals[steps % 8], steps);
}

//! run global=300,20
//! arg start = 1..64
//! arg totals = 8*0
//! want totals = 37600 27063 53520 21658 39816 58372 24946 50521
