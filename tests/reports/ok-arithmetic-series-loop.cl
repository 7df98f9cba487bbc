// A loop sums an arithmetic series, which the optimiser rewrites with odd-width integers.
kernel void k(global int *sums, int terms, int gap)
{
    int me = get_global_id(0), total = 0;
    for (int j = 0; j < terms; j++)
        total += me + j * gap;
    sums[me] = total;
}

//! run global=16 local=8
//! arg sums = 16*0
//! arg terms = 9
//! arg gap = 5
//! want sums = 180 189 198 207 216 225 234 243 252 261 270 279 288 297 306 315
