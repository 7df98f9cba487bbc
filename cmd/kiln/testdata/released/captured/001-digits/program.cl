#include "named/one.h"
kernel void digits(global const uint *a, global uint *A, global int *kept) { A[get_global_id(0)] = a[get_global_id(0)] + ONE; }
