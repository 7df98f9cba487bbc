// The guess is read with an atomic that changes nothing. The last work-item's place is outside the buffer.
kernel void add(global float *bins) {
    int id = get_global_id(0);
    global volatile uint *place = (global volatile uint *)bins + (id == 40 ? 2 : id % 2);
    uint old;
    do old = atomic_add(place, 0);
    while (atomic_cmpxchg(place, old, as_uint(as_float(old) + id)) != old);
}

//! run global=41
//! arg bins = 0 0
//! want bins = 380 400
//! finding 6: out-of-bounds
//! finding 7: out-of-bounds
