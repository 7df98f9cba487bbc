// Each work-item divides by a number of its own, whose reciprocal is worked out before the loop.
kernel void digest(global const ulong *dividends, global const ulong *divisors, global ulong *sums) {
    ulong x = dividends[get_global_id(0)], d = divisors[get_global_id(0)], sum = 0;
    for (int r = 0; r < 200; r++) {
        ulong y = x - r * r * r;
        ulong all[8] = {y / d, y % d, (long)y / (long)d, (long)y % (long)d,
                        (uint)y / (uint)d, (uint)y % (uint)d, (uint)((int)y / (int)d), (uint)((int)y % (int)d)};
        for (int i = 0; i < 8; i++) sum = sum * 31 + all[i];
    }
    sums[get_global_id(0)] = sum;
}

//! run global=8 checks=safe,off
//! arg dividends = 18446744073709551615 0 9223372036854775808 12345678901234567890
//!   7 9223372036854775807 99 18446744073709551614
//! arg divisors = 1 0 18446744073709551615 3
//!   9223372036854775808 4294967297 100 18446744073709551615
//! arg sums = 8*0
//! want sums = 10700198052193860448 2582202145319894976 3480761490559695840 11622940428362521448
//!   14556899412688897306 2292657541279043360 11211308846063839662 13740990315967928704
