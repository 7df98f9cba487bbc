// The buffer is only added to, so each thread can count in a copy of its own.
kernel void histogram(global int *bins) { atomic_inc(&bins[get_global_id(0) % 5]); }

//! run global=50002
//! arg bins = 0 10 20 30 40
//! want bins = 10001 10011 10020 10030 10040
