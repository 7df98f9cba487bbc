// An output of 16 MiB is written past the caches.
kernel void count(global long *out) { out[get_global_id(0)] = get_global_id(0); }

//! run global=1001 checks=safe
//! arg out = 2097152*0
//! want out = 0..1000 2096151*0
