// A loop counter is declared without a starting value.
kernel void k(global const float *taps, global float *result)
{
    int id = get_global_id(0);
    float total = 0.0f;
    for (uint j; j < 4; j++)
        total += taps[id * 4 + j];
    result[id] = total;
}

//! run global=16 local=8 checks=all
//! arg taps count=64 = 0..6
//! arg result = 16*0
//! finding 6: uninitialized: a value from variable "j", which was never set, steers a branch
//! note work-item 0 in group 0; 80 times in all
//! note it is declared at reports/uninitialized-loop-counter.cl:6:15
//! note give it a value where it is declared, or on every path to here
//! finding 7: uninitialized: a value from variable "j", which was never set, forms an address in buffer "taps"
//! note work-item 0 in group 0; 64 times in all
//! note it is declared at reports/uninitialized-loop-counter.cl:6:15
//! note give it a value where it is declared, or on every path to here
