// A light kernel over a long row takes several registers at a time, and the last gang is not full.
kernel void count(global int *data) { data[get_global_id(0)] += 1000; }

//! run global=509
//! arg data = 0..508
//! want data = 1000..1508
