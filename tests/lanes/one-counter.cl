// All work-items draw from one counter, some of them twice as much, and no two get the same place.
kernel void draw(global int *counter, global long *wide, global int *taken) {
    int i = get_global_id(0);
    if (i % 3 == 0) return;
    int place = atomic_add(counter, i % 3);
    taken[place]++;
    if (i % 3 == 2) taken[place + 1]++;
    taken[99 + atom_inc(wide)]++;
}

//! run global=99
//! arg counter = 0
//! arg wide = 0
//! arg taken = 165*0
//! want counter = 99
//! want wide = 66
//! want taken = 165*1
