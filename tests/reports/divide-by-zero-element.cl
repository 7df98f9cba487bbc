// An element-wise integer division meets divisors that are zero.
kernel void k(global const int *total, global const int *members, global int *share)
{
    size_t i = get_global_id(0);
    int d = members[i];
    share[i] = (total[i] + 100) / d;
}

//! run global=32 local=8 checks=all
//! arg total = 0..31
//! arg members count=32 = 0..6
//! arg share = 32*0
//! finding 6: division-by-zero: an integer is divided by zero
//! note work-item 0 in group 0; 5 divisions in all
//! note other devices may give any value, or crash: test the divisor first
